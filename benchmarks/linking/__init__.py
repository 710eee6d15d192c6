"""Accuracy and speed of entity linking."""
