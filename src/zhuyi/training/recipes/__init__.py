"""A run's settings: what the user gave, and the rules that fill in the rest."""
