"""Tests of `crowd.formats.documents`."""
