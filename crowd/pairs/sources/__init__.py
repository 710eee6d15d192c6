"""A project's named sources of records."""
