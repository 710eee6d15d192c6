"""The game's scheduled inference run, and each of its steps."""
