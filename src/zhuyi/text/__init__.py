"""Text to tokens and back: lines, sentences, languages, subwords."""
