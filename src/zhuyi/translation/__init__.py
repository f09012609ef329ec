"""A text goes through these steps to its translation: plan, search, check, fall back, assemble."""
