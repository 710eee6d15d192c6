"""The pages of entity linking: links, knowledge bases and the dictionary."""
