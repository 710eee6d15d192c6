"""Checking the results: gold questions, review and audits."""
