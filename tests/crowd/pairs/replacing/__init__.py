"""Tests of `crowd.pairs.replacing`."""
