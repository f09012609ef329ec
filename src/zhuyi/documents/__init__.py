"""Files in which only the prose is translated: a module for each format, and one table of them."""
