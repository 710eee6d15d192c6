"""Replacing a table: what differs, the versions of records, and candidates for the new and changed rows."""
