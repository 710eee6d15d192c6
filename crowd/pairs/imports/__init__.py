"""Bringing records, pairs and judgments into a project, from files or as proposed candidates."""
