"""Tests of `inference.coref.plays`."""
