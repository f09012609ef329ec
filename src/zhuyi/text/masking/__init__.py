"""From marked-up text to sentences with stand-ins, and back. Training and translating share it."""
