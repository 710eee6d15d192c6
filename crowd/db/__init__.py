"""Database plumbing: write transactions, plain SQL, and deleting many rows."""
