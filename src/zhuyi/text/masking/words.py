"""A model sees each code as one word, so codes are fitted to the words of their sentence here."""

import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from zhuyi.languages import UNSPACED
from zhuyi.text.coded import (
    CLOSE,
    FILLED_IN,
    MARKER,
    OPEN,
    SOFT_HYPHEN,
    WORD,
    Code,
    CodedText,
    Kind,
    Span,
    joined,
)

# A zero-width space is one only beside a Latin letter. Thai and Khmer part their words with it.
_BREAK_HINT = re.compile(f"[{SOFT_HYPHEN}\u2060]|(?<=[A-Za-z])\u200b")
_GLUE = re.compile(r"[!-~]?|[!-/:-@]{2}")  # %dx%d and %Y-%m-%d are one word each
_PREFIX = re.compile(r"(?<![A-Za-z0-9])(?:\d{1,20}|[A-Za-z])$")
_SUFFIX = re.compile(r"[A-Za-z0-9]{1,3}(?![A-Za-z0-9])")


class Replacement(NamedTuple):
    """A replacement says what the translation must have for some prose of a sentence."""

    start: int
    end: int
    text: str
    kind: Kind


def for_model(source: CodedText) -> CodedText:
    """Return the text with entities as letters, and one code for each word.

    Accelerators and soft hyphens are left out. Each code's neighbours are noted, from which
    `spacing` restores the blanks around it.
    """
    if not source.codes:
        return source if source.text.isascii() else source._replace(text=_unbroken(source.text))
    written, spans = source.written(), source.spans()
    if words := _joined_words(written, spans):
        spans = (source := source.merged(words)).spans()
    for span in spans:
        _note_neighbours(written, *span)
    pieces = source.pieces()
    for i, code in enumerate(source.codes):
        if code.kind is Kind.LETTER:
            pieces[2 * i + 1] = _letter(code.text)
        elif code.kind is Kind.ACCELERATOR:
            pieces[2 * i + 1] = ""
    text = CodedText.of(pieces, source.syntax)
    return text._replace(text=_unbroken(text.text))


def _letter(disguise: str) -> str:
    return {"&": html.unescape(disguise), "<": ""}.get(disguise[0], "'")


def _unbroken(text: str) -> str:
    """Return the text with accents composed, and no hints that say where a word may be broken."""
    return unicodedata.normalize("NFC", _BREAK_HINT.sub("", text))


def with_replacements(sentence: CodedText, replacements: Iterable[Replacement]) -> CodedText:
    """Return the sentence with a code for each replacement. They are in order, and apart."""
    prose, new, done = list[str](), list[CodedText](), 0
    for start, end, text, kind in replacements:
        _note_neighbours(sentence.text, start, end, code := Code(MARKER.sub("", text), kind))
        # In Chinese a value may touch the next, as in 7月6日21:00. A sign clings, as in 10².
        if kind is Kind.FACT and len(text) > 1:
            code.before, code.after = (" " if c.isdigit() else c for c in (code.before, code.after))
        prose.append(sentence.text[done:start])
        new.append(CodedText.of([code]))
        done = end
    *others, last = sentence.divided([*prose, sentence.text[done:]])
    whole = joined([*chain.from_iterable(zip(others, new, strict=True)), last])
    return whole._replace(syntax=sentence.syntax)


def _note_neighbours(text: str, start: int, end: int, code: Code) -> None:
    """Note what touches a code. In Chinese everything does, so that counts only inside a pair."""
    before, after = text[start - 1] if start else " ", text[end : end + 1] or " "
    code.before = " " if code.marker != CLOSE and UNSPACED.match(before) else before
    code.after = " " if code.marker != OPEN and UNSPACED.match(after) else after


def _joined_words(text: str, spans: list[Span]) -> list[tuple[int, int, Kind]]:
    """Return the words that are a code and more: 3%d, %dpx, ${HOME}/bin."""
    words, done, follows_word = list[tuple[int, int, Kind]](), 0, False
    limits = [*(span.start for span in spans[1:]), len(text)]
    for (start, end, code), limit in zip(spans, limits, strict=True):
        kind = code.kind
        if kind in FILLED_IN:
            prefix = _PREFIX.search(text, max(done, start - 20), start)
            suffix = _SUFFIX.match(text, end, limit)
            start, end = prefix.start() if prefix else start, suffix.end() if suffix else end
        if follows_word and code.marker == WORD and _GLUE.fullmatch(text, done, start):
            start, _, earlier = words.pop()
            kind = max(earlier, kind, key=_precedence)
        words.append((start, end, kind))
        done, follows_word = end, code.marker == WORD
    single = {span[:2] for span in spans}
    return [word for word in words if word[:2] not in single]


def _precedence(kind: Kind) -> tuple[bool, bool]:
    return kind is Kind.POSITIONAL, kind in (Kind.CODE, Kind.ADDRESS)
