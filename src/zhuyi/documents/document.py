"""What every format makes of a file. A format knows nothing of models."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.text.marked import MarkedText, Placed

MAX_DEPTH = 200  # of elements, quotations, lists or objects inside each other


class Passage(NamedTuple):
    line: int  # where it is in the file
    text: MarkedText


class Translated(NamedTuple):
    text: str
    notes: Sequence[str] = ()  # for whoever reviews it, if the format has a place for them
    spans: Sequence[Placed] = ()


class Document(NamedTuple):
    passages: list[Passage]
    # From a translation of each passage to the whole new file.
    rebuild: Callable[[Sequence[Translated]], str | bytes]


def too_deep(place: str) -> ZhuyiError:
    return ZhuyiError(f"{place}: nested more than {MAX_DEPTH} deep. Is something left unclosed?")
