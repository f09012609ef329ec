"""These functions find the inline codes in prose: markup, placeholders, code and layout."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import (
    LAYOUT,
    MARKER,
    PLAIN,
    WORD,
    Code,
    CodedText,
    Kind,
    Span,
    Syntax,
    pieces_of,
)
from zhuyi.text.markup.accelerators import find_accelerator
from zhuyi.text.markup.code import is_code
from zhuyi.text.markup.icu import icu_keywords, with_whole_branches
from zhuyi.text.markup.inline import inline_spans

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

# Most lines have none of this, and then no other pattern is even compiled.
MAYBE_MARKED = re.compile(
    r"[\t#$%&*+/<=>@\[\\\]_`{|}~0-9\u20e3\u2300-\u2bff\ufdd0-\ufdef\ufe0f\U0001f000-\U0001faff]"
    r"|[\x01-\x08\x0e-\x1b]|[.:][A-Za-z:]|[a-z][A-Z(]|[A-Z]{3}[a-z]|[^A-Za-z][-−]\S"
    r"|  |^(?:\W|[a-z]+[ :)]|[a-z]\.)|[ \u3000]$"
)
_LEAD = r"""(?x)[ \t\u3000]*+(?:>[ ]?)*+
    (?:(?:[-*+•·◦▪]|\d{1,3}[.)]|[a-z]\)|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)
    |\#{1,6}|\#\.|//+!?|/\*+|;;+)[ \t]++
        (?:\[[ xX]\][ ]++)?
    |\d{1,3}[、）]|（\d{1,3}）)*+"""


def find_codes(line: str, syntax: Syntax = PLAIN, in_place: bool = False) -> CodedText:
    """Return a line as coded text, whose written form is the line or an equal ICU message.

    `in_place` is for a document's prose. That is never rearranged, and has an accelerator only
    if it is a program's message.
    """
    if not MAYBE_MARKED.search(line):
        return CodedText(line, (), syntax)
    if is_code(line):
        return as_code(line)
    line = line if in_place else with_whole_branches(line)
    lead = re.match(_LEAD, line)
    start = lead.end() if lead else 0
    end = max(start, len(line.rstrip(" \t\u3000")))
    fixed = [span for span in icu_keywords(line) if start <= span.start and span.end <= end]
    is_label = not fixed and (syntax.interface or not in_place)
    if is_label and (accelerator := find_accelerator(line, start, syntax)):
        fixed = [accelerator]
    spans = [Span(0, start, Code(line[:start], Kind.LAYOUT))] if start else []
    spans += inline_spans(line, start, end, fixed, syntax)
    if end < len(line):
        spans.append(Span(end, len(line), Code(line[end:], Kind.LAYOUT)))
    if not spans:
        return CodedText(line, (), syntax)
    return CodedText.of(pieces_of(line, spans, 0, len(line)), syntax)


def find_more_codes(given: CodedText) -> CodedText:
    """Return a document's text with the codes in its prose too, such as addresses."""
    if not given.codes:
        return find_codes(given.text, given.syntax, in_place=not given.syntax.interface)
    if not MAYBE_MARKED.search(MARKER.sub("é", given.text)):  # any letter that begins no pattern
        return given
    found = find_codes(MARKER.sub(WORD, given.text), given.syntax, in_place=True)
    if found.text == LAYOUT:  # a line of a program, in colours
        return given.merged([(0, len(given.written()), Kind.LAYOUT)])
    places = [marker.start() for marker in MARKER.finditer(given.text)]
    spans = [Span(at, at + 1, code) for at, code in zip(places, given.codes, strict=True)]

    def is_clear(start: int, end: int) -> bool:
        return bisect_left(places, start) == bisect_left(places, end)

    new = found.spans()
    starts = {code: start for start, _, code in new}
    ends = {code.pair: end for _, end, code in new}
    for start, end, code in new:
        if is_clear(start, end):  # but a pair around a given code might cross a given pair
            may_cross = code.pair and not is_clear(starts[code.pair], ends[code.pair])
            spans.append(Span(start, end, Code(code.text, Kind.MARK) if may_cross else code))
    spans.sort(key=lambda span: span.start)
    return CodedText.of(pieces_of(given.text, spans, 0, len(given.text)), given.syntax)


def as_code(line: str) -> CodedText:
    """Return a line as one code, so that it is copied whole."""
    return CodedText.of([Code(line, Kind.LAYOUT)] if line else [])


def compile_patterns(patterns: Patterns) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in [patterns] if isinstance(patterns, str | re.Pattern) else patterns:
        try:
            compiled.append(re.compile(pattern))
        except (re.error, TypeError, OverflowError) as error:
            message = f"Cannot protect {pattern!r}, which is no regular expression: {error}."
            raise ZhuyiError(message) from error
    return compiled


def protect(text: CodedText, patterns: Sequence[re.Pattern[str]]) -> CodedText:
    """Return the text with each match as a code too. A match takes in any code that it overlaps."""
    written = text.written()
    found = [(*m.span(), Kind.NAME) for p in patterns for m in p.finditer(written) if m[0]]
    if not found:
        return text
    known = [(start, end, code.kind) for start, end, code in text.spans()]
    ranges: list[tuple[int, int, Kind]] = []
    for start, end, kind in sorted(known + found, key=lambda each: each[:2]):
        if not ranges or ranges[-1][1] <= start:
            ranges.append((start, end, kind))
        elif ranges[-1][1] < end or ranges[-1][0] == start:
            ranges[-1] = ranges[-1][0], end, Kind.NAME
    return text.merged(ranges)
