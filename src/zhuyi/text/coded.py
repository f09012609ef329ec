"""Coded text is the one form in which text travels from a format to the model and back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

# A marker holds a code's place. Unicode keeps these characters for a program's own use, and
# where a user's text has one, it becomes a code itself.
WORD, OPEN, CLOSE, DECORATION, LAYOUT = MARKERS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
MARKER = re.compile(f"[{MARKERS}]")
AROUND_MARKER = re.compile(f"({MARKER.pattern})")
SOFT_HYPHEN = "\xad"


class Kind(Enum):
    # These stand alone, and are a word of their sentence.
    CODE = auto()  # a piece of a program, with its backticks, role or brackets
    NAME = auto()  # a path, flag, version or identifier
    ADDRESS = auto()  # a URL or an e-mail address
    PLACEHOLDER = auto()
    POSITIONAL = auto()  # a placeholder that is filled in by its order
    TERM = auto()  # a glossary's translation
    FACT = auto()  # as the target language writes it: 3 million, for 300万
    # These stand alone, and are no part of the sentence's grammar.
    MARK = auto()  # a tag without a partner, or a heading's id
    EMOJI = auto()
    # These come in pairs, with prose between.
    TAG = auto()
    LINK = auto()
    EMPHASIS = auto()
    ROLE = auto()  # reST's roles and links that have a title
    # The model never sees these.
    LAYOUT = auto()  # an indent, a list marker, ICU's keywords: the text on each side is separate
    LETTER = auto()  # a character of the prose in disguise, such as &eacute; or <wbr>
    ACCELERATOR = auto()  # the & of Save &As


FILLED_IN = Kind.PLACEHOLDER, Kind.POSITIONAL
REPLACED = Kind.TERM, Kind.FACT  # their text is in the target language, and ends as prose
SPELLED_IN = Kind.LETTER, Kind.ACCELERATOR  # a translation does not copy them
_WORDS = Kind.CODE, Kind.NAME, Kind.ADDRESS, *FILLED_IN, *REPLACED


class Code:
    """An inline code is a part of a text that is copied, not translated: a tag, a path, a `%s`.

    A code equals only itself, and a translation holds the very objects that its source does.

        bold = Code("<b>", Kind.TAG)
        end = Code("</b>", Kind.TAG, opening=bold)  # now bold.pair is end.pair
    """

    __slots__ = "after", "before", "data", "kind", "marker", "pair", "parts", "text"

    def __init__(
        self, text: str, kind: Kind, data: Any = None, opening: "Code | None" = None
    ) -> None:
        self.text, self.kind = text, kind
        self.data = data  # what its format needs to write it; None if it was found in the prose
        self.pair = opening  # on both halves of a pair, the opening half
        self.parts: Sequence[Piece] = ()  # what it covers, if it was `merged` from other codes
        self.before = self.after = " "  # the characters beside it, noted for `masking.spacing`
        self.marker: str = WORD if kind in _WORDS else LAYOUT if kind is Kind.LAYOUT else DECORATION
        if opening:
            opening.pair, opening.marker, self.marker = opening, OPEN, CLOSE

    def __repr__(self) -> str:
        return f"Code({self.text!r}, {self.kind})"

    @property
    def visible(self) -> str:
        """Return what a reader of the page sees of it: `ls` without its backticks."""
        if self.marker in (OPEN, CLOSE, LAYOUT):
            return " " if self.marker == LAYOUT else ""
        quoted = re.fullmatch(r"`+([^`]+)`+", self.text) if self.kind is Kind.CODE else None
        return quoted[1].strip() if quoted else self.text


Piece = str | Code


class Span(NamedTuple):
    """A span says where a code stands in the written form of a text."""

    start: int
    end: int
    code: Code


class Syntax(NamedTuple):
    """A syntax is what a document says about how one of its texts is written."""

    formats: frozenset[str] = frozenset()  # gettext's flags, as "c" for c-format, or "no-c"
    interface: bool = False  # it is a program's message


PLAIN, MESSAGE = Syntax(), Syntax(interface=True)


class CodedText(NamedTuple):
    r"""A coded text is prose in which one marker character holds the place of each inline code.

    `Run <b>make</b> now` is the text `Run \ufdd1make\ufdd2 now` and two codes, which are a pair.
    The nth marker is that of the nth code, no code appears twice, and pairs nest. So the text can
    be cut, searched and joined like plain prose.
    """

    text: str
    codes: Sequence[Code] = ()
    syntax: Syntax = PLAIN

    @classmethod
    def of(cls, pieces: Iterable[Piece], syntax: Syntax = PLAIN) -> "CodedText":
        text: list[str] = []
        codes: list[Code] = []
        for piece in pieces:
            if isinstance(piece, str):
                text.append(piece)
            else:
                text.append(piece.marker)
                codes.append(piece)
        return cls("".join(text), codes, syntax)

    def pieces(self) -> list[Piece]:
        """Return the prose and the codes by turns. Prose, perhaps empty, comes first and last."""
        pieces: list[Piece] = [self.text] * (2 * len(self.codes) + 1)
        if self.codes:
            pieces[::2], pieces[1::2] = MARKER.split(self.text), self.codes
        return pieces

    def filled(self, fillings: Iterable[str]) -> str:
        """Return the text with these strings in place of its markers."""
        if not self.codes:
            return self.text
        parts = AROUND_MARKER.split(self.text)
        parts[1::2] = fillings
        return "".join(parts)

    def written(self) -> str:
        """Return the text with its codes written out, as a user sees it."""
        return self.filled([code.text for code in self.codes]) if self.codes else self.text

    def reads_like(self, other: "CodedText") -> bool:
        """Tell whether the two are the same when they are written."""
        if self.codes == other.codes and len(self.text) != len(other.text):
            return False
        return self.written() == other.written()

    def spans(self) -> list[Span]:
        """Return the place of each code in the `written` text."""
        spans, shift = [], 0
        for marker, code in zip(MARKER.finditer(self.text), self.codes, strict=False):
            start = marker.start() + shift
            spans.append(Span(start, start + len(code.text), code))
            shift += len(code.text) - 1
        return spans

    def prose(self) -> str:
        """Return the text with a blank for each code that a translation copies."""
        return self.filled(
            code.text if code.kind is Kind.LETTER else "" if code.kind is Kind.ACCELERATOR else " "
            for code in self.codes
        )

    def protected(self) -> list[str]:
        """Return the text of each code that a translation must have too, letter for letter."""
        texts = (code.text.strip() for code in self.codes if code.kind not in SPELLED_IN)
        return [*filter(None, texts)]

    def divided(self, parts: Iterable[str]) -> Iterator["CodedText"]:
        """Yield each of these cuts of `text` with its codes. They hold all markers, in order."""
        used = 0
        for part in parts:
            count = len(MARKER.findall(part)) if self.codes else 0
            yield CodedText(part, self.codes[used : used + count], self.syntax)
            used += count

    def unwrapped(self, chosen: Sequence[bool]) -> "CodedText":
        """Return the text with each chosen code turned into the prose that is visible of it."""
        flagged = list(zip(self.codes, chosen, strict=True))
        text = self.filled(code.visible if flag else code.marker for code, flag in flagged)
        return CodedText(text, [code for code, flag in flagged if not flag], self.syntax)

    def merged(self, ranges: Iterable[tuple[int, int, Kind]]) -> "CodedText":
        """Return the text with each of these ranges of its `written` form as one code of a kind.

        The ranges are in order, and cut no code. `expanded` gives back what they cover.
        """
        written, waiting, spans = self.written(), self.spans()[::-1], list[Span]()
        for start, end, kind in ranges:
            inside = list[Span]()
            while waiting and waiting[-1].start < end:
                (inside if waiting[-1].start >= start else spans).append(waiting.pop())
            if [(*span[:2], span.code.kind) for span in inside] == [(start, end, kind)]:
                spans += inside
            else:
                spans.append(_covering(written, start, end, kind, inside))
        spans += reversed(waiting)
        split = {part.pair for s in spans for part in s.code.parts if isinstance(part, Code)}
        for i, span in enumerate(spans):
            if span.code.pair and span.code.pair in split:  # its other half is inside a range
                spans[i] = _covering(written, span.start, span.end, Kind.MARK, [span])
        return CodedText.of(pieces_of(written, spans, 0, len(written)), self.syntax)


def _covering(written: str, start: int, end: int, kind: Kind, inside: Sequence[Span]) -> Span:
    code = Code(written[start:end], kind)
    code.parts = pieces_of(written, inside, start, end) if inside else ()
    return Span(start, end, code)


def pieces_of(written: str, spans: Iterable[Span], start: int, end: int) -> list[Piece]:
    """Return `written[start:end]` as prose and the codes of these spans, by turns."""
    pieces: list[Piece] = []
    for first, last, code in spans:
        pieces += written[start:first], code
        start = last
    return [*pieces, written[start:end]]


def expanded(codes: Iterable[Piece]) -> Iterator[Piece]:
    """Yield these pieces, with each merged code taken apart again."""
    for piece in codes:
        yield from expanded(piece.parts) if isinstance(piece, Code) and piece.parts else [piece]


def format_codes(text: CodedText) -> list[Code]:
    """Return the codes that came from the text's document, which cannot be written without them."""
    codes = text.codes
    if any(code.parts for code in codes):
        codes = [piece for piece in expanded(codes) if isinstance(piece, Code)]
    return [code for code in codes if code.data is not None and code.kind not in SPELLED_IN]


def joined(parts: Sequence[CodedText]) -> CodedText:
    return CodedText("".join(p.text for p in parts), [code for p in parts for code in p.codes])
