"""Tests of `crowd.core.quality`."""
