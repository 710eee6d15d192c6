"""Coreference: merging plays into classes, and resolving it automatically by rules or a classifier."""
