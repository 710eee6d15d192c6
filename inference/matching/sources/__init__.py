"""Matching among any number of sources: where pairs may lie, and which columns mean the same."""
