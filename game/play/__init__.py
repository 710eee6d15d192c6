"""Playing the game: plays, the verdicts that they give, players and points."""
