"""Tests of `crowd.core.prolific`."""
