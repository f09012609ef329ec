"""What every format makes of a file. A format knows nothing of models."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from zhuyi.text.marked import MarkedText


class Passage(NamedTuple):
    line: int  # where it is in the file
    text: MarkedText


class Translated(NamedTuple):
    text: str
    notes: Sequence[str] = ()  # for whoever reviews it, if the format has a place for them


class Document(NamedTuple):
    passages: list[Passage]
    # From a translation of each passage to the whole new file.
    rebuild: Callable[[Sequence[Translated]], str]
