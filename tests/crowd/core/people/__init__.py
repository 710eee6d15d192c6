"""Tests of `crowd.core.people`."""
