"""Prose with the stretches in it that are no prose."""

from collections.abc import Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class MarkedText(NamedTuple):
    text: str
    spans: Sequence[Span] = ()  # in order, and apart
