"""Tests of `crowd.pairs.imports`."""
