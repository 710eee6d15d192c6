"""Tests of `crowd.formats.tables`."""
