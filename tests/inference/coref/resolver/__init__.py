"""Tests of `inference.coref.resolver`."""
