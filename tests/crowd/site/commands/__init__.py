"""Tests of `crowd.site.commands`."""
