"""Finding what is no prose in a line: markup, placeholders, code and layout."""

import re
from collections.abc import Iterable, Sequence

from zhuyi.errors import ZhuyiError
from zhuyi.text.marked import PLAIN, Kind, MarkedText, Span, Syntax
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
_LEAD = r"""[ \t\u3000]*+(?:>[ ]?)*+
    (?:(?:[-*+•·◦▪]|\d{1,3}[.)]|[a-z]\)|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)|\#{1,6}|\#\.)[ \t]++
        (?:\[[ xX]\][ ]++)?
    |\d{1,3}[、）]|（\d{1,3}）)*+"""


def mark_up(text: str, syntax: Syntax = PLAIN) -> MarkedText:
    """The result has the same text, unless `with_whole_branches` rearranges it."""
    return _mark_up(text, syntax, is_line=True)


def mark_up_in_place(text: str, syntax: Syntax = PLAIN) -> MarkedText:
    """For a document's prose. Its text stays as it is, and only a program's has accelerators."""
    return _mark_up(text, syntax, is_line=False)


def _mark_up(text: str, syntax: Syntax, is_line: bool) -> MarkedText:
    if not MAYBE_MARKED.search(text):
        return MarkedText(text, (), syntax)
    if is_code(text):
        return as_code(text)
    text = with_whole_branches(text) if is_line else text
    lead = re.match(_LEAD, text, re.VERBOSE)
    start = lead.end() if lead else 0
    end = max(start, len(text.rstrip(" \t\u3000")))
    fixed = [span for span in icu_keywords(text) if start <= span.start and span.end <= end]
    is_label = not fixed and (is_line or syntax.interface)
    if is_label and (accelerator := find_accelerator(text, start, syntax)):
        fixed = [accelerator]
    spans = [Span(0, start, Kind.LAYOUT)] if start else []
    spans += inline_spans(text, start, end, fixed, syntax)
    if end < len(text):
        spans.append(Span(end, len(text), Kind.LAYOUT))
    return MarkedText(text, spans, syntax)


def as_code(text: str) -> MarkedText:
    """A line that is copied whole."""
    return MarkedText(text, [Span(0, len(text), Kind.LAYOUT)] if text else [])


def compile_patterns(patterns: Patterns) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in [patterns] if isinstance(patterns, str | re.Pattern) else patterns:
        try:
            compiled.append(re.compile(pattern))
        except (re.error, TypeError, OverflowError) as error:
            message = f"Cannot protect {pattern!r}, which is no regular expression: {error}."
            raise ZhuyiError(message) from error
    return compiled


def protect(marked: MarkedText, patterns: Sequence[re.Pattern[str]]) -> MarkedText:
    """With what the patterns match as spans too. A match takes in any span that it overlaps."""
    found = [match.span() for p in patterns for match in p.finditer(marked.text) if match[0]]
    if not found:
        return marked
    spans: list[Span] = []
    swallowed = set[int | None]()
    for span in sorted([*marked.spans, *(Span(*s, Kind.NAME) for s in found)], key=lambda s: s[:2]):
        if not spans or spans[-1].end <= span.start:
            spans.append(span)
        elif spans[-1].end < span.end or spans[-1].start == span.start:
            last = spans.pop()
            spans.append(Span(last.start, span.end, Kind.NAME))
            swallowed |= {last.start, span.start}
        elif span.partner is not None:
            swallowed.add(span.start)
    spans = [Span(s.start, s.end, Kind.MARK) if s.partner in swallowed else s for s in spans]
    return marked._replace(spans=spans)
