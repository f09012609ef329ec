"""There is a reader for each kind of file that holds pairs."""
