"""Following one sentence through a model: its attention as arrays, as a page and as a picture."""
