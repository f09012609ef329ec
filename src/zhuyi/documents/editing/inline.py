"""Prose and a format's codes as one passage, and the passage's translation as both again."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from zhuyi.documents.document import Translated
from zhuyi.languages import UNSPACED
from zhuyi.text.marked import PLAIN, Kind, MarkedText, Span, Syntax
from zhuyi.text.markup import mark_up, mark_up_in_place
from zhuyi.text.masking.skeleton import WORD

MAX_SHOWN = 200  # characters of a code; an image may be written out inside its tag

_BLANKS = re.compile(r"[ \t\r\n\f]+")
_UNSPACED_BREAK = re.compile(rf"(?<={UNSPACED.pattern})[ \t\r]*+\n\s*+(?={UNSPACED.pattern})")
_WORD = re.compile(r"[^\W\d_\u2e80-\U0003ffff]*")


@dataclass(frozen=True, eq=False)
class Code:
    """Markup inside a passage: a tag, a piece of code, a picture."""

    shown: str  # in a report, and to a model that knows no stand-ins
    kind: Kind
    content: Any = None  # whatever the format needs to write it
    opening: "Code | None" = None  # that this one closes


class Copied(str):
    """Prose that came from the source, such as an address, and not from the model."""


Piece = str | Code


class Inline:
    """`flowing` text is that in which a line break or many blanks are one blank."""

    def __init__(
        self, pieces: Iterable[Piece], syntax: Syntax = PLAIN, flowing: bool = False
    ) -> None:
        texts, self.codes = alternating(pieces)
        self._openings = {code.opening for code in self.codes if code.opening}
        self._fit_pairs_to_words(texts)
        self._lead = texts[0][: len(texts[0]) - len(texts[0].lstrip())]
        texts[0] = texts[0].lstrip()
        self._trail, texts[-1] = texts[-1][len(texts[-1].rstrip()) :], texts[-1].rstrip()
        if flowing:
            texts = [_BLANKS.sub(" ", _UNSPACED_BREAK.sub("", text)) for text in texts]
        self._texts, self._syntax = texts, syntax
        self._shown = [_shown(code) for code in self.codes]
        sizes = [len(text) + len(shown) for text, shown in zip(texts, self._shown, strict=False)]
        self._ends = [*accumulate(sizes)]
        self._starts = [end - len(s) for end, s in zip(self._ends, self._shown, strict=True)]
        self.marked = self._marked()

    def _fit_pairs_to_words(self, texts: list[str]) -> None:
        """A pair holds whole words and no outer blanks, as only that can be translated.

        It does not grow up to another code, as Markdown would then read the two as one.
        """
        for i, code in reversed([*enumerate(self.codes)]):
            if code in self._openings:
                blanks = len(texts[i + 1]) - len(texts[i + 1].lstrip())
                letters = _word_across(texts[i], texts[i + 1])[0]
                if blanks or letters < len(texts[i]) or i == 0:
                    _move_boundary(texts, i, blanks or -letters)
        for i, code in enumerate(self.codes):
            if code.opening:
                blanks = len(texts[i]) - len(texts[i].rstrip())
                letters = _word_across(texts[i], texts[i + 1])[1]
                if blanks or letters < len(texts[i + 1]) or code is self.codes[-1]:
                    _move_boundary(texts, i, -blanks or letters)

    def _marked(self) -> MarkedText:
        if not self.codes:
            mark = mark_up if self._syntax.interface else mark_up_in_place
            return mark(self._texts[0], self._syntax)
        text = "".join(t + s for t, s in zip(self._texts, [*self._shown, ""], strict=True))
        spans = [*self._prose_spans()]
        if spans == [Span(0, len(text), Kind.LAYOUT)]:  # a line of a program, in colours
            return MarkedText(text, spans, self._syntax)
        starts = dict(zip(self.codes, self._starts, strict=True))
        partners = {code: code.opening for code in self.codes if code.opening}
        partners |= {opening: code for code, opening in partners.items()}
        for code, start, end in zip(self.codes, self._starts, self._ends, strict=True):
            spans.append(
                Span(start, end, code.kind, starts[partners[code]] if code in partners else None)
            )
        spans.sort(key=lambda span: span.start)
        syntax = self._syntax._replace(coded=True)
        return MarkedText(text, _with_blanks_in_layout(text, spans), syntax)

    def _prose_spans(self) -> Iterator[Span]:
        """Addresses, placeholders and their like, found with one character for each code."""
        shadow = WORD.join(self._texts)
        places = [end - 1 for end in accumulate(len(text) + 1 for text in self._texts[:-1])]

        def offset(place: int) -> int:
            before = bisect_left(places, place)
            return place - places[before - 1] - 1 + self._ends[before - 1] if before else place

        def is_clear(start: int, end: int) -> bool:
            return bisect_left(places, start) == bisect_left(places, end)

        found = {span.start: span for span in mark_up_in_place(shadow, self._syntax).spans}
        for start, end, kind, partner in found.values():
            if is_clear(start, end) or (start, end, kind) == (0, len(shadow), Kind.LAYOUT):
                if partner is None:
                    yield Span(offset(start), offset(end), kind)
                elif is_clear(min(start, partner), max(end, found[partner].end)):
                    yield Span(offset(start), offset(end), kind, offset(partner))
                else:  # it might cross one of the format's pairs
                    yield Span(offset(start), offset(end), Kind.MARK)

    def pieces(self) -> list[Piece]:
        """The source's."""
        return [self._lead, *self._source(0, len(self.marked.text)), self._trail]

    def put_back(self, translated: Translated) -> list[Piece] | None:
        """None unless each code is there once, and inside the pairs that it was in."""
        text, end, pieces = translated.text, 0, list[Piece]()
        for start, stop, origin in translated.spans:
            if self.marked.text.startswith(text[start:stop], origin):
                pieces += [text[end:start], *self._source(origin, origin + stop - start)]
                end = stop
        pieces = self._with_missing_codes([*pieces, text[end:]])
        codes = [piece for piece in pieces if isinstance(piece, Code)]
        if len(codes) != len(self.codes) or self._parents(codes) != self._parents(self.codes):
            return None
        return [piece for piece in (self._lead, *pieces, self._trail) if piece]

    def _source(self, start: int, end: int) -> Iterator[Piece]:
        for i in range(bisect_left(self._starts, start), bisect_left(self._starts, end)):
            yield Copied(self.marked.text[start : self._starts[i]])
            yield self.codes[i]
            start = self._ends[i]
        yield Copied(self.marked.text[start:end])

    def _with_missing_codes(self, pieces: list[Piece]) -> list[Piece]:
        """What a translation memory gives has its codes written out."""
        present, missing = set(pieces), dict[str, list[Code]]()
        for code, shown in zip(reversed(self.codes), reversed(self._shown), strict=True):
            if code not in present:
                missing.setdefault(shown, []).append(code)
        if not missing:
            return pieces
        pattern = re.compile(f"({'|'.join(map(re.escape, sorted(missing, key=len)[::-1]))})")
        result = list[Piece]()
        for piece in pieces:
            parts = pattern.split(piece) if type(piece) is str else [piece]
            result += [missing[p].pop() if missing.get(p) else p for p in parts]  # type: ignore[index,arg-type]
        return result

    def _parents(self, codes: list[Code]) -> dict[Code, Code | None]:
        parents, inside = dict[Code, Code | None](), list[Code]()
        for code in codes:
            parents[code] = inside[-1] if inside else None
            if code in self._openings:
                inside.append(code)
            elif code.opening and inside:
                inside.pop()
        return parents


def in_lines(message: str) -> list[Piece]:
    """For a text whose line breaks are meant. Each is a code that holds itself."""
    parts = re.split(r"([\r\n]\s*+)", message)
    return [Code(part, Kind.LAYOUT, part) if i % 2 else part for i, part in enumerate(parts)]


def as_text(pieces: list[Piece], escape: Callable[[str], str] = str) -> str:
    """For codes that hold their own text."""
    return "".join(escape(piece) if isinstance(piece, str) else piece.content for piece in pieces)


def alternating(pieces: Iterable[Piece]) -> tuple[list[str], list[Code]]:
    """The texts before, between and after the codes, and the codes."""
    texts, codes = [list[str]()], list[Code]()
    for piece in pieces:
        if isinstance(piece, Code):
            codes.append(piece)
            texts.append([])
        else:
            texts[-1].append(piece)
    return ["".join(parts) for parts in texts], codes


def _shown(code: Code) -> str:
    text = " ".join(code.shown.split()) or code.shown
    return text if len(text) <= MAX_SHOWN else f"{text[: MAX_SHOWN - 2]}…{text[-1]}"


def _word_across(before: str, after: str) -> tuple[int, int]:
    """How many letters of one word lie on each side."""
    head, tail = _WORD.findall(before[:-41:-1])[0], _WORD.findall(after[:40])[0]
    return (len(head), len(tail)) if head and tail.islower() else (0, 0)


def _move_boundary(texts: list[str], i: int, by: int) -> None:
    if by:
        both, cut = texts[i] + texts[i + 1], len(texts[i]) + by
        texts[i], texts[i + 1] = both[:cut], both[cut:]


def _with_blanks_in_layout(text: str, spans: list[Span]) -> list[Span]:
    """Otherwise they would be lost, as blanks between sentences are."""
    result = list[Span]()
    for span, limit in zip(spans, [*(s.start for s in spans[1:]), len(text)], strict=True):
        if span.kind is Kind.LAYOUT:
            floor = result[-1].end if result else 0
            start = floor + len(text[floor : span.start].rstrip())
            span = Span(start, limit - len(text[span.end : limit].lstrip()), Kind.LAYOUT)
        result.append(span)
    return result
