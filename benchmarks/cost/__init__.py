"""How many answers a result costs."""
