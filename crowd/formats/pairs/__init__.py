"""Files of records, pairs, judgments and links."""
