"""Tests of `crowd.formats.knowledge`."""
