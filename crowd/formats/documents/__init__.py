"""Files of texts with their mentions: JSON, CoNLL-U, NIF and spaCy's DocBin."""
