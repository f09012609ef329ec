"""From a line to the segments that the model is asked about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from zhuyi.store.description import Description, Task
from zhuyi.text.languages import match_language
from zhuyi.text.marked import MarkedText
from zhuyi.text.masking import Masked
from zhuyi.text.sentences import cut_to_fit, split_sentences
from zhuyi.text.spans import mark_up

_TAG = re.compile(r">>([\w-]+)<< *")


class Segment(NamedTuple):
    """A sentence, or a piece of one."""

    text: str
    ids: list[int] | None  # None if it has no words, and is copied
    cut: bool = False


class Plan(NamedTuple):
    line: str
    target: str  # the language
    masked: Masked
    segments: list[Segment]  # none if the line has no words


def choose_target(task: Task, line: str, default: str) -> tuple[str, str]:
    """A line may name its own target with >>tag<<, as in Marian. Returns that and the rest."""
    tag = _TAG.match(line) if task.targets[default] else None
    target = tag and match_language(tag[1], task.targets)
    return (target, line[tag.end() :]) if tag and target else (default, line)


def plan_line(description: Description, marked: MarkedText, default: str, split: bool) -> Plan:
    line = marked.text
    target, text = choose_target(description.task, line, default)
    masked, segments = Masked(marked if text == line else mark_up(text)), list[Segment]()
    if masked.has_words(masked.text):
        language = description.task.source
        for sentence in split_sentences(masked.text, language) if split else [masked.text]:
            for part in masked.parts(sentence):
                segments += _fitted(description, masked, part)
    return Plan(line, target, masked, segments)


def _fitted(description: Description, masked: Masked, text: str) -> Iterator[Segment]:
    encode, limit = description.tokenizer.source.encode, description.task.max_source_length
    if not masked.has_words(text):
        yield Segment(text, None)
    elif len(ids := encode(text)) <= limit:
        yield Segment(text, ids)
    else:
        for piece in cut_to_fit(text, lambda text: len(encode(text)), limit):
            yield Segment(piece, encode(piece) if masked.has_words(piece) else None, cut=True)
