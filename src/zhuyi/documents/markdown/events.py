"""pulldown-cmark parses Markdown into events, which get offsets into the text here."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyromark

from zhuyi.documents.editing.editor import character_offsets
from zhuyi.errors import ZhuyiError

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
    | pyromark.Options.ENABLE_MATH
)
_STEPS = {"Start": 1, "End": -1}


class Event(NamedTuple):
    name: str
    step: int  # 1 where something begins and -1 where it ends. Both have its whole extent.
    start: int
    end: int
    details: Any


new_event = partial(tuple.__new__, Event)  # from a tuple, in a third of the time that Event() takes


def events(
    text: str, name: str, shift: int = 0, resolve: Callable[[Any], Any] | None = None
) -> Iterator[Event]:
    """Yield the events. `resolve` gives the target of a link that the text does not define."""
    offsets = character_offsets(text.encode())
    event: Any
    try:
        for event, extent in pyromark.events_with_range(
            text, options=_OPTIONS, broken_link_callback=resolve
        ):
            # An event is a name, or a dict of one name and its details. A Start holds another.
            step, details = 0, None
            if type(event) is dict:
                [(event, details)] = event.items()
                if step := _STEPS.get(event, 0):
                    [(event, details)] = (
                        details.items() if type(details) is dict else [(details, None)]
                    )
            start, end = offsets[extent["start"]] + shift, offsets[extent["end"]] + shift
            yield new_event((event, step, start, end, details))
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        raise ZhuyiError(f"{name}: the Markdown parser failed on it ({error}).") from None


def end_of(pattern: re.Pattern[str], text: str, start: int, limit: int | None = None) -> int:
    """Return the end of what a pattern matches at `start`, or else `start`."""
    match = pattern.match(text, start, len(text) if limit is None else limit)
    return match.end() if match else start
