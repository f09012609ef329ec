"""What can be seen to be wrong with a translation, without knowing either language."""

import re
from collections import Counter
from collections.abc import Sequence

from zhuyi.corpus.cleaning import letters
from zhuyi.facts.numbers import lost_numbers
from zhuyi.text.marked import Kind, Syntax
from zhuyi.text.markup import mark_up
from zhuyi.text.masking.skeleton import CLOSE, OPEN, SLOT, Skeleton
from zhuyi.text.masking.spacing import restore
from zhuyi.text.sentences import has_words
from zhuyi.translation.results import Warnings, warning

# The warnings that another search may mend.
FAULTS = frozenset(["length_cap", "repeats", "too_short", "numbers", "glossary"])
LOOP = 6  # more repeated runs of three tokens than the source accounts for
SHORT = 0.4  # of the source's letters, for a source of at least
LONG_ENOUGH = 30

_SYNTAX = re.compile(r"[$%&*<>@\[\\\]_`{|}~\u2300-\u2bff\ufe0f\U0001f000-\U0001faff]|://|www\.")
_EMPTY_PAIR = re.compile(rf"{OPEN}\s*{CLOSE}")
_FOUND_BY_CHANCE = Kind.NAME, Kind.LAYOUT, Kind.LETTER, Kind.ACCELERATOR


def faults(source: str, output: str, ids: Sequence[int], tokens: Sequence[int]) -> Warnings:
    """The texts are those of skeletons."""
    found: Warnings = {}
    if lost := lost_numbers(source, output):
        found |= warning("numbers", ", ".join(lost))
    if len(tokens) - len(set(tokens)) >= LOOP and _repeated(tokens) >= 2 * _repeated(ids) + LOOP:
        found |= warning("repeats")
    # Chinese says in a character what takes three letters, so only then is it worth counting.
    if len(output) < 3 * SHORT * len(source) and 3 * len(source) >= LONG_ENOUGH:
        size = letters(source)
        if size >= LONG_ENOUGH and letters(output) < SHORT * size:
            found |= warning("too_short")
    return found


def trigrams(tokens: Sequence[int]) -> Counter[tuple[int, int, int]]:
    return Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))


def _repeated(tokens: Sequence[int]) -> int:
    counts = trigrams(tokens)
    return counts.total() - len(counts)


def only_spans(source: Skeleton, output: Skeleton) -> bool:
    """Whether the model kept the spans but left out the words: all of them, or those of a pair."""
    if source.hidden and has_words(source.text) and not any(map(str.isalnum, output.text)):
        return True
    return len(_EMPTY_PAIR.findall(output.text)) > len(_EMPTY_PAIR.findall(source.text))


def has_syntax(prose: str) -> bool:
    return bool(_SYNTAX.search(prose))


def same_markup(source: Skeleton, output: Skeleton, syntax: Syntax, language: str) -> bool:
    """False if what the model wrote is markup itself, or runs together with a span."""
    if not has_syntax(output.text):
        return True
    return _markup(source, syntax, language) == _markup(output, syntax, language)


def _markup(text: Skeleton, syntax: Syntax, language: str) -> Counter[str]:
    # The word before it keeps a sentence from being taken for code or for a list's item.
    marked = mark_up(f"A {restore(text, language)}", syntax)
    spans = [marked.text[s.start : s.end] for s in marked.spans if s.kind not in _FOUND_BY_CHANCE]
    return Counter(spans) + Counter(re.findall("[`*]", SLOT.sub("", text.text)))


def without_syntax(prose: str, source: str) -> str:
    """Less the characters of markup that the source's prose does not have."""
    return _SYNTAX.sub(lambda match: match[0] if match[0] in source else "", prose)
