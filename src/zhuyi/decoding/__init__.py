"""Search, and the two steppers that it can drive."""
