"""Masking turns coded text into sentences with stand-ins, and back. Training shares it."""
