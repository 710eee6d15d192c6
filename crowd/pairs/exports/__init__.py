"""The files that a project of pairs can be downloaded as."""
