"""The model folder: its description, its weights and its card."""
