"""Accuracy and speed of truth inference."""
