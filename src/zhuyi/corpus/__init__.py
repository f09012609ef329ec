"""Parallel text: reading it, cleaning it, and holding it as tokens."""
