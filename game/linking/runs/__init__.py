"""The job that keeps a project's links and dictionary up to date, and each of its steps."""
