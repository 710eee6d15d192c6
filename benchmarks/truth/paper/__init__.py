"""Section 5 of the TEST paper, redone on public data."""
