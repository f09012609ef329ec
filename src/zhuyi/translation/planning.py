"""From a line to the segments that the model is asked about."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zhuyi.languages import match_language
from zhuyi.search.requests import MemoryBias
from zhuyi.store.description import Description, Task
from zhuyi.subwords.tokenizer import Vocabulary
from zhuyi.text.marked import MarkedText
from zhuyi.text.masking.skeleton import SLOT, Skeleton, skeleton_of
from zhuyi.text.masking.spacing import GAP, in_script_of
from zhuyi.text.masking.splitting import sentences_of
from zhuyi.text.masking.stand_ins import Names, can_name, mask, name_spans
from zhuyi.text.sentences import cut_to_fit, has_words, normalize_source
from zhuyi.translation.capitals import in_capitals, ordinary_case
from zhuyi.translation.resources import Resources
from zhuyi.translation.resources.glossary import Term
from zhuyi.translation.results import Match

_TAG = re.compile(r">>([\w-]+)<< *")
_LABEL_WITH_DOTS = re.compile(r"((?:\S+ ){0,5}?\S+?)( ?(?:\.\.\.|…))")


class View(NamedTuple):
    """A sentence as the model is shown it."""

    sentence: Skeleton
    names: Names
    text: str
    ids: list[int]
    raw: bool = False  # with its spans written out, and no stand-ins


class Segment(NamedTuple):
    """A sentence, or a piece of one."""

    view: View
    capitals: bool = False
    cut: bool = False
    terms: Sequence[Term] = ()  # in the text of its view's sentence
    biases: Sequence[MemoryBias] = ()


class Plan(NamedTuple):
    line: str
    marked: MarkedText
    target: str  # the language
    parts: list[Skeleton | Segment]  # a skeleton is copied
    matches: list[Match]

    @property
    def segments(self) -> list[Segment]:
        return [part for part in self.parts if isinstance(part, Segment)]


def choose_target(task: Task, line: str, default: str) -> tuple[str, str]:
    """A line may name its own target with >>tag<<, as in Marian. Returns that and the rest."""
    tag = _TAG.match(line) if task.targets[default] else None
    target = tag and match_language(tag[1], task.targets)
    return (target, line[tag.end() :]) if tag and target else (default, line)


def masked_view(sentence: Skeleton, vocabulary: Vocabulary) -> View:
    names = name_spans(sentence)
    text = normalize_source(mask(sentence, [*names]))
    return View(sentence, names, text, vocabulary.encode(text))


def plan_line(
    description: Description,
    wording: Resources,
    line: str,
    marked: MarkedText,
    target: str,
    split: bool,
) -> Plan:
    plan, memory = Plan(line, marked, target, [], []), wording.memory

    def remembered(text: str) -> bool:
        """Whether the memory has its very translation, which is then part of the plan."""
        if not (memory and has_words(text) and (found := memory.exact(text))):
            return False
        needed = marked.protected() if marked.syntax.coded else []
        if any(found[0].count(span) != text.count(span) for span in set(needed)):
            return False
        plan.parts.append(Skeleton(text.replace(text.strip(), SLOT.sub("", found[0]), 1)))
        plan.matches.append(found[1])
        return True

    def with_wording(segment: Segment) -> Segment:
        sentence = segment.view.sentence
        if wording.glossary:
            segment = segment._replace(terms=wording.glossary.find(sentence.text))
        if memory and (near := memory.near(text := sentence.written())):
            plan.matches.append(near[0])
            biases = memory.biases(near, text, description.tokenizer.target)
            segment = segment._replace(biases=biases)
        return segment

    if remembered(marked.text):
        return plan._replace(marked=MarkedText(marked.text))  # its accelerator is in place
    for lead, body, trail in sentences_of(skeleton_of(marked), description.task.source, split):
        if plan.parts:
            plan.parts.append(Skeleton(GAP))
        if lead.text:
            plan.parts.append(lead._replace(text=in_script_of(lead.text, target)))
        if body.text and not (memory and remembered(body.written())):
            for part in _body(description, body):
                plan.parts.append(with_wording(part) if isinstance(part, Segment) else part)
        if trail.text:
            plan.parts.append(trail._replace(text=in_script_of(trail.text, target)))
    return plan


def _body(description: Description, body: Skeleton) -> Iterator[Skeleton | Segment]:
    vocabulary, limit = description.tokenizer.source, description.task.max_source_length
    label = body.text.endswith(("...", "…")) and _LABEL_WITH_DOTS.fullmatch(body.text)
    if label:  # the dots of a menu item mean that a dialog opens
        body = body._replace(text=label[1])
    if capitals := in_capitals(body.text):
        body = body._replace(text=ordinary_case(body.text, vocabulary))

    def size(text: str) -> int:
        tokens = vocabulary.encode(normalize_source(SLOT.sub(" X1 ", text)))
        return len(tokens) if can_name(text) else limit + 1

    if can_name(body.text) and len((view := masked_view(body, vocabulary)).ids) <= limit:
        yield Segment(view, capitals)
    else:
        for i, piece in enumerate(body.divided(cut_to_fit(body.text, size, limit))):
            if i:
                yield Skeleton(GAP)
            wordless = not has_words(piece.text)
            yield piece if wordless else Segment(masked_view(piece, vocabulary), capitals, cut=True)
    if label:
        yield Skeleton(label[2])
