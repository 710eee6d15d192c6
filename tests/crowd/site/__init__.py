"""Tests of `crowd.site`."""
