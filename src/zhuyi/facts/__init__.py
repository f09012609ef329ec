"""Facts, such as numbers, are read from a source and its translation, and compared."""
