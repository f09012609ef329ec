"""Prose with the stretches in it that are no prose."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    # These stand alone, and are a word of their sentence.
    CODE = auto()  # with its backticks, role or brackets
    NAME = auto()  # a path, flag, version or identifier
    ADDRESS = auto()  # a URL or an e-mail address
    PLACEHOLDER = auto()
    POSITIONAL = auto()  # a placeholder that is filled in by its order
    TERM = auto()  # a glossary's translation
    AMOUNT = auto()  # 3 million, for 300万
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
    LETTER = auto()  # a character of the prose in disguise, such as &eacute;
    ACCELERATOR = auto()  # the & of Save &As


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    partner: int | None = None  # where the other half of a pair starts


class Placed(NamedTuple):
    """Where a span of the source is in a translation."""

    start: int
    end: int
    origin: int  # where it starts in the source


class Syntax(NamedTuple):
    """What a document says about how a text is written."""

    formats: frozenset[str] = frozenset()  # gettext's flags, as "c" for c-format, or "no-c"
    interface: bool = False  # it is a program's message
    coded: bool = False  # its document cannot take a translation that lacks one of its spans


PLAIN, MESSAGE = Syntax(), Syntax(interface=True)


class MarkedText(NamedTuple):
    text: str
    spans: Sequence[Span] = ()  # in order, and apart
    syntax: Syntax = PLAIN

    def prose(self) -> str:
        """The text with a space for each span that a translation copies."""
        parts, end = [], 0
        for span in self.spans:
            if span.kind is not Kind.LETTER:
                parts += [self.text[end : span.start], "" if span.kind is Kind.ACCELERATOR else " "]
                end = span.end
        return "".join(parts) + self.text[end:]

    def protected(self) -> list[str]:
        """The spans that a translation must have too, letter for letter."""
        return [
            text
            for span in self.spans
            if span.kind not in (Kind.LETTER, Kind.ACCELERATOR)
            and (text := self.text[span.start : span.end].strip())
        ]
