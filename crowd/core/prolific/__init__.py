"""Recruiting paid participants through Prolific."""
