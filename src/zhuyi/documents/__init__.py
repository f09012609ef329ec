"""Files in which only the prose is translated. Each format maps its lines to a whole new text."""

from collections.abc import Callable, Sequence

# From texts, each with the number of its line, to their translations.
Translate = Callable[[Sequence[tuple[int, str]]], list[str]]

FORMATS = {"srt": "srt", "vtt": "vtt", "po": "po", "pot": "po"}  # by extension
MAX_DOCUMENT = 100_000_000  # characters: a document is held in memory
