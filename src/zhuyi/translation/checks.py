"""A check finds a fault in a translation without knowing either language.

A failed check leads to the `fallbacks`. If none of them mends the fault, the user gets the warning
that has the check's name in `results.WARNINGS`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from zhuyi.corpus.cleaning import letters
from zhuyi.facts.numbers import lost_numbers
from zhuyi.text.coded import CodedText, Kind
from zhuyi.translation.resources.glossary import Term, missed
from zhuyi.translation.results import Draft, Warnings, warning

LOOP = 6  # more repeated runs of three tokens than the source accounts for
SHORT = 0.4  # of the source's letters, for a source of at least
LONG_ENOUGH = 30


class Answer(NamedTuple):
    """An answer is what a check sees: one sentence, and the model's translation of it."""

    source: CodedText
    output: CodedText
    source_ids: Sequence[int]
    output_ids: Sequence[int]
    terms: Sequence[Term]  # those of the glossary that the source has


def changes_numbers(answer: Answer) -> str:
    return ", ".join(lost_numbers(answer.source.text, answer.output.text))


def repeats_itself(answer: Answer) -> bool:
    ids = answer.output_ids
    may_loop = len(ids) - len(set(ids)) >= LOOP
    return may_loop and _repeated(ids) >= 2 * _repeated(answer.source_ids) + LOOP


def stops_short(answer: Answer) -> bool:
    source, output = answer.source.text, answer.output.text
    # Counting letters is slow. A Han character counts as three, so lengths rule out most answers.
    if len(output) >= 3 * SHORT * len(source) or 3 * len(source) < LONG_ENOUGH:
        return False
    return (size := letters(source)) >= LONG_ENOUGH and letters(output) < SHORT * size


def misses_terms(answer: Answer) -> str:
    terms = missed_terms(answer.terms, answer.output)
    return ", ".join(dict.fromkeys(term.translation for term in terms))


# A check returns something false if all is well, and else True or a detail for its warning.
CHECKS: dict[str, Callable[[Answer], str | bool]] = {
    "numbers": changes_numbers,
    "repeats": repeats_itself,
    "too_short": stops_short,
    "glossary": misses_terms,
}


def run_checks(answer: Answer) -> Warnings:
    found: Warnings = {}
    for name, check in CHECKS.items():
        if fault := check(answer):
            found |= warning(name, "" if fault is True else fault)
    return found


def count_faults(draft: Draft) -> int:
    """Count the warnings that another search may mend."""
    return sum(name in CHECKS or name == "length_cap" for name in draft.warnings)


def missed_terms(terms: Sequence[Term], output: CodedText) -> list[Term]:
    if not terms:
        return []
    return missed(
        terms, output.filled(c.text if c.kind is Kind.TERM else " " for c in output.codes)
    )


def trigrams(tokens: Sequence[int]) -> Counter[tuple[int, int, int]]:
    return Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))


def _repeated(tokens: Sequence[int]) -> int:
    counts = trigrams(tokens)
    return counts.total() - len(counts)
