"""Tests of `crowd.core.work`."""
