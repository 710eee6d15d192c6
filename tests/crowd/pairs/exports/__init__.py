"""Tests of `crowd.pairs.exports`."""
