"""A fallback is what is tried next when the model's translation of a segment fails a check.

Each is a function from a `Failure` to the next `Attempt`, or to None if it has nothing more to
offer. The first of `FALLBACKS` that has is taken. When none has, `attempts.py` keeps the best
draft with its warnings, or translates the text between the codes in fragments.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from zhuyi.facts import compare
from zhuyi.facts.literals import Foreign, Literal
from zhuyi.store.description import Description
from zhuyi.text.coded import REPLACED, CodedText, Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.spacing import writes_spaces
from zhuyi.text.masking.stand_ins import can_name
from zhuyi.text.masking.words import Replacement, with_replacements
from zhuyi.translation.checks import missed_terms
from zhuyi.translation.facts import outside
from zhuyi.translation.labels import reworded
from zhuyi.translation.model_input import ModelInput, masked_input
from zhuyi.translation.planning import Segment
from zhuyi.translation.results import Warnings


class Attempt(NamedTuple):
    """An attempt is one search for a segment, with what the fallbacks have changed so far."""

    input: ModelInput
    injected: bool = False  # some translations were once written into the source
    protected: Sequence[Replacement] = ()  # facts and terms that are codes in `input`
    constrained: bool = False
    reworded: bool = False  # `input` is a label that was made to look less like a name


class Failure(NamedTuple):
    description: Description
    segment: Segment
    attempt: Attempt
    lost: list[Replacement]  # the facts and terms that the attempt's best draft lacks
    warnings: Warnings  # of that draft


def inject_terms(failure: Failure) -> Attempt | None:
    """Write the translations of what was lost into the source, for the model to copy.

    That reads better than a stand-in, which hides whether it is a day, say. Any model copies a
    fact in a script with spaces. A published one also copies a term, and inflects it.
    """
    description, segment, attempt, lost, _ = failure
    source, is_published = segment.input.sentence.text, not description.task.knows_stand_ins
    copied = {Kind.FACT: is_published or writes_spaces(segment.language)}
    copied[Kind.TERM] = is_published and writes_spaces(segment.language)
    will_copy = all(
        copied.get(kind)
        and not STAND_IN.search(text)
        and (kind is Kind.TERM or text != source[a:b])
        for a, b, text, kind in lost
    )
    if attempt.injected or attempt.protected or not will_copy or not (lost := _in_order(lost)):
        return None
    # In Chinese, a fact may touch the next: 1月19日8:05.
    lost = [r._replace(text=r.text + " " * source[r.end : r.end + 1].isdigit()) for r in lost]
    sentence = with_replacements(segment.input.sentence, lost)
    sentence = sentence.unwrapped([code.kind in REPLACED for code in sentence.codes])
    shown = masked_input(sentence, description.tokenizer.source)
    return attempt._replace(input=shown, injected=True)


def protect_lost(failure: Failure) -> Attempt | None:
    """Make a code of each fact or term that was lost, while there are stand-ins for them."""
    description, segment, attempt, lost, _ = failure
    for replacement in lost:
        if more := _in_order([*attempt.protected, replacement]):
            sentence = with_replacements(segment.input.sentence, more)
            if can_name(sentence.text):
                shown = masked_input(sentence, description.tokenizer.source)
                attempt = attempt._replace(input=shown, protected=more)
    return None if attempt is failure.attempt else attempt


def reword_label(failure: Failure) -> Attempt | None:
    """Show a label that was only copied again, so that it looks less like a name."""
    description, _, attempt, _, warnings = failure
    vocabulary, sentence = description.tokenizer.source, attempt.input.sentence
    if "untranslated" not in warnings or attempt.reworded:
        return None
    if (text := reworded(sentence.text, vocabulary.has_word)) == sentence.text:
        return None
    shown = masked_input(sentence._replace(text=text), vocabulary)
    return attempt._replace(input=shown, reworded=True)


def use_stand_ins(failure: Failure) -> Attempt | None:
    """Give stand-ins to a model that was shown the codes written out."""
    attempt = failure.attempt
    return attempt._replace(input=failure.segment.input) if attempt.input.raw else None


def constrain_search(failure: Failure) -> Attempt | None:
    """Search again, in a way that must write each stand-in once and may not loop or stop short."""
    attempt = failure.attempt
    is_no_help = attempt.reworded or [*failure.warnings] == ["untranslated"]
    return None if attempt.constrained or is_no_help else attempt._replace(constrained=True)


Fallback = Callable[[Failure], Attempt | None]

FALLBACKS: Sequence[Fallback] = (
    inject_terms,
    protect_lost,
    reword_label,
    use_stand_ins,
    constrain_search,
)


def lost_from(output: CodedText | None, segment: Segment, attempt: Attempt) -> list[Replacement]:
    """Return what a translation must have for each term and fact that `output` lacks.

    With no output, that is any word in another script, as those make a model lose its codes.
    """
    source, lost = segment.input.sentence.text, []
    for start, end, text, _ in missed_terms(segment.terms, output) if output else ():
        first = start == 0 and source[0].isupper() and text.islower()
        lost.append(Replacement(start, end, text.capitalize() if first else text, Kind.TERM))
    facts, done = outside(segment.facts, attempt.protected), -1
    if output:
        facts = compare(facts, output.text, segment.language, correcting=False)[1]
    for fact in facts if output else [fact for fact in facts if isinstance(fact, Foreign)]:
        text = fact.written(segment.language)
        is_name = isinstance(fact, Literal) and fact.is_word and text == fact.text
        text = text.upper() if is_name and segment.capitals else text
        new = Replacement(fact.start, fact.end, text, Kind.NAME if is_name else Kind.FACT)
        # Neighbours share a stand-in, so that a model cannot part them: a full name, or a range.
        if 0 <= done <= fact.start and (gap := source[done : fact.start]) in ("", " ", "-", "–"):
            last = lost.pop()
            new = last._replace(end=fact.end, text=last.text + (gap or " ") + text)
        lost.append(new)
        done = fact.end
    return lost


def _in_order(replacements: list[Replacement]) -> list[Replacement]:
    """Return the replacements sorted by position, or [] if two overlap."""
    ordered = sorted(replacements, key=lambda replacement: replacement.start)
    return ordered if all(one.end <= other.start for one, other in pairwise(ordered)) else []
