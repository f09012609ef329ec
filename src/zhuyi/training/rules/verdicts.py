"""Each rule has a test, which treats a training pair's target as if a model had written it.

Its verdict is True if the rule would let that be, False if not, and None if it does not apply.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from zhuyi.evaluation import keeps_spans
from zhuyi.facts import compare
from zhuyi.languages import CHINESE, HAN, UNSPACED, base_language
from zhuyi.languages.scripts import other_language
from zhuyi.store.description import Description
from zhuyi.text.coded import CodedText, Kind
from zhuyi.text.markup import find_codes
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.spacing import writes_spaces
from zhuyi.text.masking.splitting import Sentence, sentences_of
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import has_words
from zhuyi.translation.capitals import in_capitals
from zhuyi.translation.checks import CHECKS, Answer
from zhuyi.translation.examples import sizes_agree
from zhuyi.translation.facts import facts_of, rule_for
from zhuyi.translation.integrity import has_syntax, is_intact
from zhuyi.translation.model_input import make_request
from zhuyi.translation.punctuation import DOTS, ended_like, with_chinese_punctuation


class Case(NamedTuple):
    """A case is a training pair as the pipeline would see it."""

    model: Description
    language: str  # the target
    source: CodedText
    target: CodedText


Verdict = bool | None


def keeps_markup(source: str, target: str, language: str) -> Verdict:
    ours, theirs = find_codes(source), find_codes(target)
    added = any(c.kind is not Kind.NAME and c.text.strip() not in source for c in theirs.codes)
    if added or sorted(STAND_IN.findall(source)) != sorted(STAND_IN.findall(target)):
        return False
    if not ours.codes and not has_syntax(target):
        return None
    return keeps_spans(source, target) is not False and is_intact(ours, theirs, language)


def _copies_wordless(case: Case) -> Verdict:
    return None if has_words(case.source.text) else case.target.text == case.source.text


def _copies_foreign(case: Case) -> Verdict:
    is_foreign = other_language(case.source.text, case.model.task.source)
    return case.target.text == case.source.text if is_foreign else None


def _sentences(text: CodedText, language: str) -> list[Sentence]:
    return [sentence for sentence in sentences_of(text, language) if sentence.body.text]


def _keeps_sentences(case: Case) -> Verdict:
    def marks(sentences: list[Sentence]) -> list[tuple[bool, bool]]:
        return [(bool(lead.text), bool(trail.text)) for lead, _, trail in sentences]

    sources = _sentences(case.source, case.model.task.source)
    if marks(sources) in ([], [(False, False)]):
        return None
    targets = _sentences(case.target, case.language)
    bodies = ([sentence.body for sentence in side] for side in (sources, targets))
    return marks(sources) == marks(targets) and sizes_agree(*bodies)


def _spaces_sentences(case: Case) -> Verdict:
    targets = _sentences(case.target, case.language) if writes_spaces(case.language) else []
    if len(targets) < 2:
        return None
    return " " in case.target.written() and not UNSPACED.match(targets[0].body.text[-1])


def _keeps_capitals(case: Case) -> Verdict:
    return case.target.text == case.target.text.upper() if in_capitals(case.source.text) else None


def _ends_alike(case: Case) -> Verdict:
    source, target = case.source.text, case.target.text
    if source.endswith(DOTS):
        return target.endswith(DOTS)
    applies = ended_like(source, "So.", case.language) != "So."
    return ended_like(source, target, case.language) == target if applies else None


def _has_wide_marks(case: Case) -> Verdict:
    target = case.target.text
    applies = base_language(case.language) in CHINESE and HAN.search(target)
    return with_chinese_punctuation(target) == target if applies and not target.isalnum() else None


def _keeps_facts(rule: Rule, case: Case) -> Verdict:
    found, target = facts_of(case.model, case.source, case.language), case.target.text
    facts = [fact for fact in found if rule_for(fact) is rule]
    return compare(facts, target, case.language) == (target, []) if facts else None


def _ids(case: Case) -> tuple[list[int], list[int]]:
    tokenizer = case.model.tokenizer
    source, target = (side.filled("X1" for _ in side.codes) for side in (case.source, case.target))
    return tokenizer.source.encode(source), tokenizer.target.encode(target)


def _fits_the_cap(case: Case) -> Verdict:
    source, target = _ids(case)
    return len(target) < make_request(case.model, case.language, source).max_length


def _passes(check: str, case: Case) -> Verdict:
    languages, knows = (case.model.task.source, case.language), case.model.tokenizer.source.has_word
    return not CHECKS[check](
        Answer(case.source, case.target, *_ids(case), (), (), languages, knows)
    )


TESTS: dict[Rule, Callable[[Case], Verdict]] = {
    Rule.WORDLESS: _copies_wordless,
    Rule.FOREIGN: _copies_foreign,
    Rule.SENTENCES: _keeps_sentences,
    Rule.SPACES: _spaces_sentences,
    Rule.CAPITALS: _keeps_capitals,
    Rule.ENDINGS: _ends_alike,
    Rule.WIDE_MARKS: _has_wide_marks,
    Rule.FACTS: partial(_keeps_facts, Rule.FACTS),
    Rule.NAMES: partial(_keeps_facts, Rule.NAMES),
    Rule.LENGTH_CAP: _fits_the_cap,
    **{rule: partial(_passes, rule) for rule in (Rule.UNTRANSLATED, Rule.REPEATS, Rule.TOO_SHORT)},
}
