"""Automatic coreference: the rules, and a classifier trained on the crowd's results."""
