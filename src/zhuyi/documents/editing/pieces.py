"""A format reads and writes a text unit as pieces: strings of prose, and its own codes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from zhuyi.languages import UNSPACED
from zhuyi.text.coded import (
    AROUND_MARKER,
    CLOSE,
    LAYOUT,
    MARKER,
    OPEN,
    Code,
    CodedText,
    Kind,
    Piece,
    Syntax,
    format_codes,
)
from zhuyi.text.markup import find_more_codes

MAX_SHOWN = 200  # characters of a code; an image may be written out inside its tag

_BLANKS = re.compile(r"[ \t\r\n\f]+")
_UNSPACED_BREAK = re.compile(rf"(?<={UNSPACED.pattern})[ \t\r]*+\n\s*+(?={UNSPACED.pattern})")
_WORD = re.compile(r"[^\W\d_\u2e80-\U0003ffff]*")


class Copied(str):
    """Copied prose came from the source, as an address does, and not from the model."""


def format_code(shown: str, kind: Kind, data: Any, opening: Code | None = None) -> Code:
    """Return a code for a format's own markup. `data` is whatever the format needs to write it.

    `shown` stands for it in reports and memories, and before a model that knows no stand-ins.
    """
    text = " ".join(shown.split()) or shown
    text = text if len(text) <= MAX_SHOWN else f"{text[: MAX_SHOWN - 2]}…{text[-1]}"
    return Code(text, kind, data, opening)


def in_lines(message: str) -> list[Piece]:
    """Return the pieces of a text whose line breaks are meant. Each is a code that holds itself."""
    if "\n" not in message and "\r" not in message:
        return [message]
    parts = re.split(r"([\r\n]\s*+)", message)
    return [format_code(p, Kind.LAYOUT, p) if i % 2 else p for i, p in enumerate(parts)]


def as_text(pieces: list[Piece], escape: Callable[[str], str] = str) -> str:
    """Join a translation whose codes have their own text as their data."""
    return "".join(escape(piece) if isinstance(piece, str) else piece.data for piece in pieces)


def as_source(pieces: Iterable[Piece], syntax: Syntax, flowing: bool) -> tuple[str, CodedText, str]:
    """Return a format's pieces as coded text, between the blanks that were at its ends."""
    texts, codes = alternating(pieces)
    if codes:
        fit_pairs_to_words(texts, codes)
    lead, texts[0] = texts[0][: len(texts[0]) - len(texts[0].lstrip())], texts[0].lstrip()
    trail, texts[-1] = texts[-1][len(texts[-1].rstrip()) :], texts[-1].rstrip()
    if flowing:
        texts = [*map(_flowed, texts)]
    if not codes:
        return lead, find_more_codes(CodedText(texts[0], (), syntax)), trail
    joined: list[Piece] = [""] * (2 * len(codes) + 1)
    joined[::2], joined[1::2] = texts, codes
    if not (prose := "".join(texts)).isascii() and MARKER.search(prose):  # it has a marker too
        joined = [part for piece in joined for part in _with_markers_as_codes(piece)]
    return lead, _with_blanks_in_layout(find_more_codes(CodedText.of(joined, syntax))), trail


def _flowed(text: str) -> str:
    if text.isprintable() and "  " not in text:  # the usual case, and much faster
        return text
    return _BLANKS.sub(" ", text if text.isascii() else _UNSPACED_BREAK.sub("", text))


def _with_markers_as_codes(piece: Piece) -> list[Piece]:
    if isinstance(piece, Code):
        return [piece]
    parts = AROUND_MARKER.split(piece)
    return [Code(part, Kind.MARK) if i % 2 else part for i, part in enumerate(parts)]


def for_format(translation: CodedText) -> Iterator[Piece]:
    """Yield a translation as prose and the format's own codes. Other codes become `Copied`."""
    for piece in translation.pieces():
        if isinstance(piece, str) or (piece.data is not None and not piece.parts):
            yield piece
        else:
            yield from _copied(piece)


def _copied(piece: Piece) -> Iterator[Piece]:
    if isinstance(piece, str):
        yield Copied(piece)
    elif piece.parts and format_codes(CodedText.of([piece])):
        for part in piece.parts:
            yield from _copied(part)
    else:
        yield Copied(piece.text) if piece.data is None else piece


def keeps_codes(source: CodedText, translation: CodedText) -> bool:
    """Tell whether each of the format's codes is there once, inside the pairs that it was in."""
    if source.codes == translation.codes:
        return True
    before, after = format_codes(source), format_codes(translation)
    return len(before) == len(after) and _parents(before) == _parents(after)


def _parents(codes: list[Code]) -> dict[Code, Code | None]:
    parents, inside = dict[Code, Code | None](), list[Code]()
    for code in codes:
        parents[code] = inside[-1] if inside else None
        if code.marker == OPEN:
            inside.append(code)
        elif code.marker == CLOSE and inside:
            inside.pop()
    return parents


def alternating(pieces: Iterable[Piece]) -> tuple[list[str], list[Code]]:
    """Return the texts before, between and after the codes, and the codes."""
    texts: list[str] = []
    codes: list[Code] = []
    parts: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
        else:
            codes.append(piece)
            texts.append("".join(parts))
            parts = []
    return [*texts, "".join(parts)], codes


def fit_pairs_to_words(texts: list[str], codes: list[Code]) -> None:
    """Make each pair hold whole words and no outer blanks, as only that can be translated.

    A pair does not grow up to another code, as Markdown would then read the two as one.
    """
    for i in reversed(range(len(codes))):
        if codes[i].marker == OPEN and not _is_between_words(texts[i][-1:], texts[i + 1][:1]):
            blanks = len(texts[i + 1]) - len(texts[i + 1].lstrip())
            letters = _word_across(texts[i], texts[i + 1])[0]
            if blanks or letters < len(texts[i]) or i == 0:
                _move_boundary(texts, i, blanks or -letters)
    for i, code in enumerate(codes):
        if code.marker == CLOSE and not _is_between_words(texts[i + 1][:1], texts[i][-1:]):
            blanks = len(texts[i]) - len(texts[i].rstrip())
            letters = _word_across(texts[i], texts[i + 1])[1]
            if blanks or letters < len(texts[i + 1]) or code is codes[-1]:
                _move_boundary(texts, i, -blanks or letters)


def _is_between_words(outside: str, inside: str) -> bool:
    """Tell from the characters on its two sides whether a half of a pair is in place already."""
    return not (outside.isalnum() or inside.isspace())


def _word_across(before: str, after: str) -> tuple[int, int]:
    """Return how many letters of one word lie on each side of a code."""
    if not (before[-1:].isalnum() and after[:1].isalnum()):
        return 0, 0
    head, tail = _WORD.findall(before[:-41:-1])[0], _WORD.findall(after[:40])[0]
    return (len(head), len(tail)) if head and tail.islower() else (0, 0)


def _move_boundary(texts: list[str], i: int, by: int) -> None:
    if by:
        both, cut = texts[i] + texts[i + 1], len(texts[i]) + by
        texts[i], texts[i + 1] = both[:cut], both[cut:]


def _with_blanks_in_layout(text: CodedText) -> CodedText:
    """Widen layout over the blanks beside it, which would be lost like those between sentences."""
    if LAYOUT not in text.text:
        return text
    written, spans, ranges, done = text.written(), text.spans(), [], 0
    limits = [*(span.start for span in spans[1:]), len(written)]
    for (start, end, code), limit in zip(spans, limits, strict=True):
        if code.kind is Kind.LAYOUT:
            start = done + len(written[done:start].rstrip())
            end = limit - len(written[end:limit].lstrip())
            ranges.append((start, end, Kind.LAYOUT))
        done = end
    return text.merged(ranges)
