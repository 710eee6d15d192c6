"""Telling other systems what has happened in a project, by webhooks."""
