"""A fallback is what is tried next when the model's translation of a segment fails a check.

Each is a function from a `Failure` to the next `Attempt`, or to None if it has nothing more to
offer. The first of `FALLBACKS` that has is taken. When none has, `attempts.py` keeps the best
draft with its warnings, or translates the text between the codes in fragments.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from zhuyi.facts.numbers import lost_numbers, words_with
from zhuyi.store.description import Description
from zhuyi.text.coded import REPLACED, CodedText, Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.spacing import writes_spaces
from zhuyi.text.masking.stand_ins import can_name
from zhuyi.text.masking.words import Replacement, with_replacements
from zhuyi.translation.checks import missed_terms
from zhuyi.translation.model_input import ModelInput, masked_input
from zhuyi.translation.planning import Segment


class Attempt(NamedTuple):
    """An attempt is one search for a segment, with what the fallbacks have changed so far."""

    input: ModelInput
    injected: bool = False  # some translations were once written into the source
    protected: Sequence[Replacement] = ()  # numbers and terms that are codes in `input`
    constrained: bool = False


class Failure(NamedTuple):
    description: Description
    segment: Segment
    attempt: Attempt
    lost: list[Replacement]  # the numbers and terms that the attempt's best draft lacks


def inject_terms(failure: Failure) -> Attempt | None:
    """Write the translations of what was lost into the source, for the model to copy.

    Any model copies an amount. A published one also copies a term, and inflects it.
    """
    description, segment, attempt, lost = failure
    copies_terms = writes_spaces(segment.language) and not description.task.knows_stand_ins
    will_copy = all(
        kind is Kind.AMOUNT or (kind is Kind.TERM and copies_terms and not STAND_IN.search(text))
        for _, _, text, kind in lost
    )
    if attempt.injected or attempt.protected or not will_copy or not (lost := _in_order(lost)):
        return None
    sentence = with_replacements(segment.input.sentence, lost)
    sentence = sentence.unwrapped([code.kind in REPLACED for code in sentence.codes])
    shown = masked_input(sentence, description.tokenizer.source)
    return attempt._replace(input=shown, injected=True)


def protect_lost(failure: Failure) -> Attempt | None:
    """Make a code of each number or term that was lost, while there are stand-ins for them."""
    description, segment, attempt, lost = failure
    for replacement in lost:
        if more := _in_order([*attempt.protected, replacement]):
            sentence = with_replacements(segment.input.sentence, more)
            if can_name(sentence.text):
                shown = masked_input(sentence, description.tokenizer.source)
                attempt = attempt._replace(input=shown, protected=more)
    return None if attempt is failure.attempt else attempt


def use_stand_ins(failure: Failure) -> Attempt | None:
    """Give stand-ins to a model that was shown the codes written out."""
    attempt = failure.attempt
    return attempt._replace(input=failure.segment.input) if attempt.input.raw else None


def constrain_search(failure: Failure) -> Attempt | None:
    """Search again, in a way that must write each stand-in once and may not loop or stop short."""
    return None if failure.attempt.constrained else failure.attempt._replace(constrained=True)


Fallback = Callable[[Failure], Attempt | None]

FALLBACKS: Sequence[Fallback] = inject_terms, protect_lost, use_stand_ins, constrain_search


def lost_from(output: CodedText, segment: Segment, shown: ModelInput) -> list[Replacement]:
    """Return what a translation must have for each term and number that `output` lacks."""
    source, lost = segment.input.sentence.text, []
    for start, end, text, _ in missed_terms(segment.terms, output):
        first = start == 0 and source[0].isupper() and text.islower()
        lost.append(Replacement(start, end, text.capitalize() if first else text, Kind.TERM))
    numbers = lost_numbers(shown.sentence.text, output.text)
    for start, end, text in words_with(numbers, source, segment.language):
        kind = Kind.NAME if text == source[start:end] else Kind.AMOUNT
        lost.append(Replacement(start, end, text, kind))
    return lost


def _in_order(replacements: list[Replacement]) -> list[Replacement]:
    """Return the replacements sorted by position, or [] if two overlap."""
    ordered = sorted(replacements, key=lambda replacement: replacement.start)
    return ordered if all(one.end <= other.start for one, other in pairwise(ordered)) else []
