"""These functions say which facts a translation must keep, for a model and for a memory's match."""

from collections.abc import Sequence

from zhuyi.facts import Fact, compare, find_facts
from zhuyi.facts.literals import Foreign
from zhuyi.facts.names import Name
from zhuyi.store.description import Description
from zhuyi.text.coded import CodedText, Kind
from zhuyi.text.markup import find_codes
from zhuyi.text.masking.spacing import with_spacing
from zhuyi.text.masking.words import Replacement
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import has_words
from zhuyi.translation.resources.glossary import Term


def facts_of(description: Description, sentence: CodedText, language: str) -> list[Fact]:
    """Return the facts of a sentence that is to go into `language`. All others come from here."""
    task, knows = description.task, description.tokenizer.source.has_word
    if Rule.WORDLESS in task.rules_off and not has_words(sentence.text):
        return []  # its digits are the model's whole task, and no facts within prose
    facts = find_facts(sentence.text, task.source, language, knows)
    # A published model has seen far more names than it has pieces. Where it changes one, as in
    # Damaskus for Damascus, that is nearly always the translation.
    off = task.rules_off if task.knows_stand_ins else [*task.rules_off, Rule.NAMES]
    return [f for f in facts if rule_for(f) not in off] if off else facts


def rule_for(fact: Fact) -> Rule:
    return {Name: Rule.NAMES, Foreign: Rule.FOREIGN}.get(type(fact), Rule.FACTS)


def outside(facts: Sequence[Fact], taken: Sequence[Term] | Sequence[Replacement]) -> list[Fact]:
    """Return the facts that none of these terms or replacements stands for."""
    return [f for f in facts if not any(f.overlaps(each.start, each.end) for each in taken)]


def compared(
    facts: Sequence[Fact], protected: Sequence[Replacement], output: CodedText, language: str
) -> tuple[CodedText, list[Fact]]:
    """Return a model's output with its facts as corrected prose, and the facts that it lacks.

    Those behind stand-ins are read again in their places, as a model may have added to them.
    """
    if any(are_facts := [code.kind is Kind.FACT for code in output.codes]):
        output = with_spacing(output, language).unwrapped(are_facts)
    others = [each for each in protected if each.kind is not Kind.FACT]
    text, lost = compare(outside(facts, others), output.text, language)
    return output._replace(text=text), lost


def adapted(
    description: Description, sentence: CodedText, entry: str, translation: str, language: str
) -> str | None:
    """Return a memory's translation with its new values in `language`, or None if one is wrong.

    The memory has put the sentence's digits into it, in place of those of its source, `entry`.
    """
    if {Rule.FACTS, Rule.WORDLESS} & {*description.task.rules_off}:
        return None  # other digits may mean another translation altogether
    old = {fact.text for fact in facts_of(description, find_codes(entry), language)}
    facts = [fact for fact in facts_of(description, sentence, language) if fact.text not in old]
    names, coded = {code.text for code in sentence.codes}, find_codes(translation)
    coded = coded.unwrapped([c.kind is Kind.NAME and c.text not in names for c in coded.codes])
    text, lost = compare(facts, coded.text, language)
    return None if lost else coded._replace(text=text).written()
