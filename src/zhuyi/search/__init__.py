"""From requests to hypotheses. It knows nothing of text, and of a model only its stepper."""
