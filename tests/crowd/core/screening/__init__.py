"""Tests of `crowd.core.screening`."""
