"""Speed of the running site: answers under load, pages, exports and backups."""
