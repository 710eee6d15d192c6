"""Tests of `crowd`."""
