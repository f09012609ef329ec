"""Plain prose is normalised, split into sentences, and cut into pieces that fit the model."""

import re
import unicodedata
from collections.abc import Callable, Iterator

import sentencex

from zhuyi.languages import base_language

# The splitter's time grows with the square of its input, so it is given this much at a time.
WINDOW = 2000  # characters

_SPACE = re.compile("[ \t\n\v\f\r\x1c-\x1f\x85\u2028\u2029]+")
# If it can, it ends before a character that never joins the one before it.
_STRETCH = re.compile(r"(?s).{1,128}[^\0-\u02ff\u4e00-\u9fff]{0,384}")
# Where a long sentence is best cut: after a sentence's end, a clause, or a word.
_CUTS = [re.compile(p) for p in (r"[.!?]\s|[。！？]", r"[,;:]\s|[，；：、]", r"\s")]


def normalize(text: str) -> str:
    """Return the text with its accents composed, and each run of blanks as one space."""
    if text.isprintable() and "  " not in text:  # the usual case, and much faster
        return (text if text.isascii() else _composed(text)).strip()
    return _SPACE.sub(" ", _composed(text)).strip()


def _composed(text: str) -> str:
    """Return NFC, made in stretches because sorting combining marks takes quadratic time."""
    if len(text) <= 256 or text.isascii():
        return unicodedata.normalize("NFC", text)
    return "".join(unicodedata.normalize("NFC", part) for part in _STRETCH.findall(text))


def normalize_source(text: str) -> str:
    """Normalise a source. Its no-break and thin spaces, unlike a translation's, become spaces."""
    return normalize(text if text.isascii() or text.isprintable() else re.sub(r"\s", " ", text))


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def split_sentences(text: str, language: str) -> Iterator[str]:
    """Yield sentences that join to `text`. Normalise it first: sentencex panics on thin spaces."""
    start, head = 0, ""  # `head` is the part of a long sentence that lies before the window
    while start < len(text):
        window = text[start : start + WINDOW]
        sentences = _segment(window, language)
        if start + WINDOW < len(text):  # the last sentence may go on, so it is looked at again
            sentences.pop()
            if not sentences:
                head += window[: WINDOW // 2]
                start += WINDOW // 2
        for sentence in sentences:
            yield head + sentence
            start, head = start + len(sentence), ""


def _segment(text: str, language: str) -> list[str]:
    try:
        sentences = sentencex.segment(base_language(language), text)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        return [text]
    return sentences if "".join(sentences) == text else [text]


def cut_to_fit(text: str, count_tokens: Callable[[str], int], limit: int) -> Iterator[str]:
    """Halve `text`, at the best place near its middle, until each piece is within `limit`."""
    if len(text) < 2 or count_tokens(text) <= limit:
        yield text
        return
    middle, quarter = len(text) // 2, len(text) // 4
    for pattern in _CUTS:
        if ends := [m.end() for m in pattern.finditer(text, quarter, len(text) - quarter - 1)]:
            middle = min(ends, key=lambda end: abs(end - len(text) // 2))
            break
    for half in text[:middle].strip(), text[middle:].strip():
        if half:
            yield from cut_to_fit(half, count_tokens, limit)
