"""Names for tokens that a reader can make sense of."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from zhuyi.explorer.trace import Trace

_BYTE = re.compile("<0x([0-9A-F]{2})>")


def labels(tokens: Sequence[str]) -> list[str]:
    """Return a label for each token. A byte gets the character that it helps spell: `饺 1/3`."""
    named: list[str] = []
    for are_bytes, run in groupby(tokens, lambda token: bool(_BYTE.fullmatch(token))):
        alike = list(run)
        named += _byte_labels(alike) if are_bytes else alike
    return named


def _byte_labels(tokens: list[str]) -> Iterator[str]:
    spelled, place = bytes(int(token[3:5], 16) for token in tokens), 0
    for character in spelled.decode(errors="surrogateescape"):
        count = len(character.encode(errors="surrogateescape"))
        if not character.isprintable() or character.isspace():
            yield from tokens[place : place + count]
        elif count == 1:
            yield character
        else:
            yield from (f"{character} {i + 1}/{count}" for i in range(count))
        place += count


def axes(trace: Trace, view: str) -> tuple[list[str], list[str]]:
    """Return the labels of a view's queries and keys."""
    read, written = labels(trace.source_tokens), labels(trace.target_tokens)
    fed = [trace.decoder.keys[0], *written[:-1]]
    return {"encoder": (read, read), "decoder": (fed, fed), "cross": (written, read)}[view]
