"""Search turns requests into hypotheses. It knows no text, and of a model only its stepper."""
