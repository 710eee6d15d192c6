"""Tests of `crowd.formats.pairs`."""
