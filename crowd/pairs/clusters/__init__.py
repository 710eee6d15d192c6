"""Grouping the records that are the same thing, and reading those groups."""
