"""Deciding who may work: the tutorial, the entry test, and automatic pauses."""
