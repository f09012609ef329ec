"""A check finds a fault in a translation without understanding it.

A failed check leads to the `fallbacks`. If none of them mends the fault, the user gets the warning
that has the check's name in `results.WARNINGS`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from zhuyi.corpus.cleaning import letters
from zhuyi.facts import Fact, lost_numbers
from zhuyi.facts.fact import Knows
from zhuyi.text.coded import CodedText, Kind
from zhuyi.translation.labels import is_untranslated
from zhuyi.translation.resources.glossary import Term, missed
from zhuyi.translation.results import Draft, Warnings, warning

LOOP = 6  # more repeated runs of three tokens than the source accounts for
SHORT = 0.4  # of the source's letters, for a source of at least
LONG_ENOUGH = 30


class Answer(NamedTuple):
    """An answer is what a check sees: one sentence, and the model's translation of it.

    Both are coded texts, so their `text` has a marker character in the place of each inline code:
    ``Run `make`.`` is "Run \\ufdd0.". `written()` gives it with the codes, and `prose()` without.

    Checks run before the ending is mended. The output may still end in a full stop that its source
    lacks, or have ASCII punctuation in Chinese, so a check must not judge either.
    """

    source: CodedText
    output: CodedText
    source_ids: Sequence[int]
    output_ids: Sequence[int]
    terms: Sequence[Term]  # those of the glossary that the source has
    lost: Sequence[Fact]  # the source's facts that the output lacks
    languages: tuple[str, str]  # the source's and the output's
    knows: Knows  # tells whether the model's vocabulary has a word of the source as one piece


def changes_numbers(answer: Answer) -> str:
    return _listed(_lost_numbers(answer))


def changes_other_facts(answer: Answer) -> str:
    numbers = _lost_numbers(answer)
    return _listed([fact for fact in answer.lost if fact not in numbers])


def _lost_numbers(answer: Answer) -> list[Fact]:
    return lost_numbers(answer.lost, answer.output.text, answer.languages[1]) if answer.lost else []


def _listed(facts: Sequence[Fact]) -> str:
    return ", ".join(dict.fromkeys(fact.text for fact in facts)) if facts else ""


def copies_source(answer: Answer) -> bool:
    return is_untranslated(answer.source.text, answer.output.text, answer.languages, answer.knows)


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
Checks = Mapping[str, Callable[[Answer], str | bool]]

CHECKS: Checks = {
    "numbers": changes_numbers,
    "facts": changes_other_facts,
    "untranslated": copies_source,
    "repeats": repeats_itself,
    "too_short": stops_short,
    "glossary": misses_terms,
}


def run_checks(checks: Checks, answer: Answer) -> Warnings:
    found: Warnings = {}
    for name, check in checks.items():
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
