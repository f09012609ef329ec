"""A vocabulary of subwords turns text into token ids and back, and is learned from a corpus."""
