"""Candidate pairs, clusters, and other tools reading the exported links."""
