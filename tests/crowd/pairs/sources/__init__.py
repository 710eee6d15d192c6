"""Tests of `crowd.pairs.sources`."""
