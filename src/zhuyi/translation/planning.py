"""A text is planned: split into the segments that the model translates, and what is copied."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zhuyi.facts import Fact
from zhuyi.languages import DENSE, match_language
from zhuyi.languages.scripts import other_language, third_language
from zhuyi.search.requests import MemoryBias
from zhuyi.store.description import Description, Task
from zhuyi.text.coded import MARKER, CodedText, format_codes
from zhuyi.text.masking.spacing import GAP, in_script_of
from zhuyi.text.masking.stand_ins import can_name
from zhuyi.text.masking.words import for_model
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import cut_to_fit, normalize_source
from zhuyi.translation.capitals import in_capitals, ordinary_case
from zhuyi.translation.facts import adapted, facts_of, outside
from zhuyi.translation.integrity import adds_arguments
from zhuyi.translation.model_input import ModelInput, masked_input
from zhuyi.translation.punctuation import DOTS
from zhuyi.translation.reading import is_translatable, sentences
from zhuyi.translation.resources import Resources
from zhuyi.translation.resources.glossary import Term
from zhuyi.translation.results import Match, Warnings, warning

_TAG = re.compile(r">>([\w-]+)<< *")
_LABEL_WITH_DOTS = re.compile(r"((?:\S+ ){0,5}?\S+?)( ?(?:\.\.\.|…))")


class Segment(NamedTuple):
    """A segment is what the model translates at a time: a sentence, or a piece of a long one."""

    input: ModelInput
    language: str  # the target
    capitals: bool = False  # the source was in capitals, and `input` is not
    cut: bool = False
    terms: Sequence[Term] = ()  # with their places in `input.sentence`
    facts: Sequence[Fact] = ()  # likewise
    biases: Sequence[MemoryBias] = ()


class Plan(NamedTuple):
    """A plan lists the parts of a text's translation. Together they hold every code once.

    `1. Stop. Wait.` has the parts `1. `, a segment, a gap and a segment.
    """

    line: str  # as the user gave it
    source: CodedText
    language: str  # the target
    parts: list[CodedText | Segment]  # a coded text is copied
    matches: list[Match]
    warnings: Warnings  # about what is copied
    remembered: bool = False  # the one part is a memory's translation of the whole text

    @property
    def segments(self) -> list[Segment]:
        return [part for part in self.parts if isinstance(part, Segment)]


def choose_target(task: Task, line: str, default: str) -> tuple[str, str]:
    """Return the target that a line names with >>tag<<, as in Marian, and the rest of the line."""
    tag = _TAG.match(line) if task.targets[default] else None
    target = tag and match_language(tag[1], task.targets)
    return (target, line[tag.end() :]) if tag and target else (default, line)


def plan_line(
    description: Description,
    resources: Resources,
    line: str,
    source: CodedText,
    language: str,
    split: bool,
) -> Plan:
    plan, (glossary, memory) = Plan(line, source, language, [], [], {}), resources
    off = description.task.rules_off

    def add_exact_match(sentence: CodedText) -> bool:
        text = sentence.written()
        if not (memory and is_translatable(text, off) and (found := memory.exact(sentence))):
            return False
        needed = source.protected() if format_codes(source) else []
        if any(found[0].count(code) != text.count(code) for code in set(needed)):
            return False
        if adds_arguments(text, found[0], source.syntax):
            return False
        target, match = MARKER.sub("", found[0]), found[1]
        if match.closeness < 1:
            target = adapted(description, sentence, match.source, target, language) or ""
        if target:
            plan.parts.append(CodedText(text.replace(text.strip(), target, 1)))
            plan.matches.append(match)
        return bool(target)

    def add_foreign(sentence: CodedText) -> bool:
        own = description.task.source
        if other := Rule.FOREIGN not in off and other_language(sentence.text, own):
            is_dense = DENSE.search(sentence.text)  # if not, （ and ） are no part of its language
            text = sentence.text if is_dense else in_script_of(sentence.text, language)
            plan.parts.append(sentence._replace(text=text))
            if name := third_language(other, language, sentence.text):
                plan.warnings.update(warning("language", f"it looks like {name}"))
        return bool(other)

    def with_resources(segment: Segment) -> Segment:
        sentence = segment.input.sentence
        if glossary:
            terms = glossary.find(sentence, description.tokenizer.source.has_word)
            segment = segment._replace(terms=terms)
        if facts := facts_of(description, sentence, language):
            segment = segment._replace(facts=outside(facts, segment.terms))
        if memory and (near := memory.near(text := sentence.written())):
            plan.matches.append(near[0])
            biases = memory.biases(near, text, description.tokenizer.target)
            segment = segment._replace(biases=biases)
        return segment

    if add_exact_match(source):
        return plan._replace(remembered=True)
    for lead, body, trail in sentences(for_model(source), description.task.source, off, split):
        if plan.parts and Rule.SPACES not in off:
            plan.parts.append(CodedText(GAP))
        if lead.text:
            plan.parts.append(lead._replace(text=in_script_of(lead.text, language)))
        if body.text and not add_exact_match(body) and not add_foreign(body):
            for part in _parts_of(description, body, language):
                plan.parts.append(with_resources(part) if isinstance(part, Segment) else part)
        if trail.text:
            plan.parts.append(trail._replace(text=in_script_of(trail.text, language)))
    return plan


def _parts_of(
    description: Description, body: CodedText, language: str
) -> Iterator[CodedText | Segment]:
    """Yield a sentence as one segment, or as several if it is too long for the model."""
    vocabulary, limit = description.tokenizer.source, description.task.max_source_length
    off = description.task.rules_off
    has_dots = body.text.endswith(DOTS) and Rule.ENDINGS not in off
    label = has_dots and _LABEL_WITH_DOTS.fullmatch(body.text)
    if label:  # the dots of a menu item mean that a dialog opens
        body = body._replace(text=label[1])
    if capitals := in_capitals(body.text) and Rule.CAPITALS not in off:
        body = body._replace(text=ordinary_case(body.text, vocabulary))

    def size(text: str) -> int:
        tokens = vocabulary.encode(normalize_source(MARKER.sub(" X1 ", text)))
        return len(tokens) if can_name(text) else limit + 1

    if can_name(body.text) and len((shown := masked_input(body, vocabulary)).ids) <= limit:
        yield Segment(shown, language, capitals)
    else:
        for i, piece in enumerate(body.divided(cut_to_fit(body.text, size, limit))):
            if i:
                yield CodedText(GAP)
            if is_translatable(piece.text, off):
                yield Segment(masked_input(piece, vocabulary), language, capitals, cut=True)
            else:
                yield piece
    if label:
        yield CodedText(label[2])
