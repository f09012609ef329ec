"""Facts are read from a source and from its translation, compared, and corrected.

    facts = find_facts("Take 1,250 mg on Monday.", "en", "de", knows)
    output, lost = compare(facts, "Nimm 1,250 Mg.", "de")  # "Nimm 1.250 mg.", and Monday

A text is that of a `CodedText`, so a code is never taken for a fact.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

from zhuyi.facts.fact import Correction, Fact, Knows
from zhuyi.facts.literals import Literal, literals
from zhuyi.facts.names import names
from zhuyi.facts.words import words_for
from zhuyi.text.coded import CLOSE, WORD

__all__ = ["Fact", "compare", "find_facts", "lost_numbers"]


def find_facts(text: str, language: str, target: str, knows: Knows) -> list[Fact]:
    """Return the facts that a translation of `text` into `target` must have, in order."""
    facts = list[Fact]()
    if _may_have_values(language).search(text):
        from zhuyi.facts.values import source_values  # it loads Babel

        facts += source_values(text, language, target, knows)
    for literal in chain(literals(text, language), names(text, language, knows)):
        inside = [fact for fact in facts if fact.overlaps(literal.start, literal.end)]
        if all(literal.takes_in(fact) for fact in inside):
            facts = [fact for fact in facts if fact not in inside]
            facts.append(literal)
    return sorted(facts, key=lambda fact: fact.start)


@cache
def _may_have_values(language: str) -> re.Pattern[str]:
    """Return a pattern that rules out most sentences without Babel's data."""
    unit = f"[{WORD}{CLOSE}][ ]?(?:[kKMGTmµμ][gmlLsBW]|[kKMGT](?:iB|Hz)|°)(?![a-z])"
    return re.compile(rf"\d|{unit}|{words_for(language).hint}", re.VERBOSE)


def compare(
    facts: Sequence[Fact], output: str, language: str, correcting: bool = True
) -> tuple[str, list[Fact]]:
    """Return a translation with its plain slips corrected, and the facts that it still lacks."""
    wanted = Counter(fact.text for fact in facts if isinstance(fact, Literal))
    lost: list[Fact] = [
        f for f in facts if isinstance(f, Literal) and not f.is_in(output, wanted[f.text], language)
    ]
    if values := [fact for fact in facts if not isinstance(fact, Literal)]:
        missing, spare = _unmatched(values, output, language)
        if correcting and (corrections := _corrections(missing, spare, output, language)):
            for start, end, text in corrections:
                output = output[:start] + text + output[end:]
            missing, spare = _unmatched(values, output, language)
        if not any(re.search(r"\d", other.text) for other in spare):
            missing = [fact for fact in missing if not fact.may_be_a_word(language)]
        # Of two facts that are alike, there is no telling which was lost.
        lost += [fact for fact in values if any(fact.text == other.text for other in missing)]
    return output, sorted(lost, key=lambda fact: fact.start)


def lost_numbers(lost: Sequence[Fact], output: str, language: str) -> list[Fact]:
    """Return those of the `lost` facts whose very number is gone, and not only its unit or sign."""
    numbers = [(fact, number) for fact in lost if (number := fact.bare_number())]
    values = [number for _, number in numbers if not isinstance(number, Literal)]
    gone = _unmatched(values, output, language)[0] if values else []
    return [fact for fact, number in numbers if number in gone or number not in values]


def _unmatched(facts: list[Fact], output: str, language: str) -> tuple[list[Fact], list[Fact]]:
    """Return the facts that the translation lacks, and those of its own that none accounts for."""
    from zhuyi.facts.values import translated_values

    free, used, missing = translated_values(output, language, facts), list[Fact](), list[Fact]()
    for fact in sorted(facts, key=lambda fact: -len(fact.text)):  # 5 mg chooses before 5
        if match := next((other for other in free if fact.is_kept_by(other)), None):
            used.append(match)
            if not fact.is_shared:
                free = [other for other in free if other is not match]
        else:
            missing.append(fact)
    return missing, [f for f in free if not any(f.overlaps(u.start, u.end) for u in used)]


def _corrections(
    missing: list[Fact], spare: list[Fact], output: str, language: str
) -> list[Correction]:
    """Return the corrections that leave no doubt about which fact goes where, the last first."""
    offers = [
        (fact.text, correction)
        for fact in missing
        for correction in {*fact.corrections(spare, output, language)}
    ]
    places, alike = Counter(text for text, _ in {*offers}), Counter(fact.text for fact in missing)
    return [
        ours
        for text, ours in sorted({*offers}, key=lambda offer: offer[1], reverse=True)
        if places[text] <= alike[text]
        and not any(c != ours and c.start < ours.end and ours.start < c.end for _, c in offers)
    ]
