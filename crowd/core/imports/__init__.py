"""Changing a project's data: whole imports, their history, undoing them, and setting rows aside."""
