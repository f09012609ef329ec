"""A translation memory gives a text its exact match, or biases the search by its near matches."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from rapidfuzz.distance import Indel

from zhuyi.corpus.formats.codes import neutral_forms
from zhuyi.corpus.pairs import Pair
from zhuyi.search.requests import MemoryBias
from zhuyi.subwords.tokenizer import Vocabulary
from zhuyi.text.coded import MARKER, CodedText, expanded, format_codes
from zhuyi.text.sentences import normalize_source
from zhuyi.translation.resources.index import VARIABLE, Index, pattern_of, words_of
from zhuyi.translation.results import Match

ALMOST = 0.99  # the closeness of a match that differs only in numbers or placeholders
MAX_ALIKE = 1000  # entries of one pattern that are tried
COMPARED = 20  # entries of each corpus, for a sentence
MATCHES = 8  # that bias the search
LEAST = 0.1  # closeness
WEIGHT = 1.6  # nats, times the root of the closeness
MAX_TOKENS = 96  # of each

_COPIED_WORD = re.compile(r"[A-Za-z][A-Za-z_]+")


class Memory:
    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = indexes[::-1]  # later ones win

    def exact(self, text: CodedText) -> tuple[str, Match] | None:
        """Return the translation of an entry that is `text`, numbers and placeholders aside.

        An entry's inline codes match any of a document's in the same places, and are written as
        the document has them.
        """
        found, forms = self._written_so(text.written()), neutral_forms(format_codes(text))
        if not forms or (found and found[1].closeness == 1):
            return found
        pieces = expanded(text.pieces())
        neutral = "".join(p if isinstance(p, str) else forms.get(p, p.text) for p in pieces)
        if not (other := self._written_so(neutral)):
            return found
        texts = {form: code.text for code, form in forms.items()}
        new, source, target = (
            re.sub(f"{MARKER.pattern}.", lambda form: texts.get(form[0], ""), each)
            for each in (other[0], other[1].source, other[1].target)
        )
        return new, replace(other[1], source=source, target=target)

    def _written_so(self, text: str) -> tuple[str, Match] | None:
        text = normalize_source(text)
        pattern, almost = pattern_of(text), None
        for index in self._indexes:
            for entry in islice(index.with_pattern(pattern), MAX_ALIKE):
                if entry.source == text:
                    return entry.target, Match(*entry[:4], 1.0)
                if (
                    not almost
                    and pattern_of(entry.source) == pattern
                    and (new := _adapted(entry, text))
                ):
                    almost = new, Match(*entry[:4], ALMOST)
        return almost

    def near(self, text: str) -> list[Match]:
        """Return the near matches, closest first by the share of words that two texts share."""
        pattern, found = pattern_of(text), dict[str, Match]()
        words = words_of(pattern)
        for index in self._indexes:
            for entry in index.sharing_words(pattern, COMPARED):
                closeness = Indel.normalized_similarity(words, words_of(pattern_of(entry.source)))
                if closeness >= LEAST and entry.source not in found:
                    found[entry.source] = Match(*entry[:4], round(min(closeness, ALMOST), 2))
        return sorted(found.values(), key=lambda match: -match.closeness)[:MATCHES]

    @staticmethod
    def biases(matches: Sequence[Match], text: str, vocabulary: Vocabulary) -> list[MemoryBias]:
        """Return the matches' translations, less the values and names of their own sources."""
        ours, texts = set(_COPIED_WORD.findall(text)), []
        for match in matches:
            theirs = set(_COPIED_WORD.findall(match.source)) - ours
            target = re.sub(r"[*\[\]]+", "\0", pattern_of(match.target))
            target = _COPIED_WORD.sub(lambda word: "\0" if word[0] in theirs else word[0], target)  # noqa: B023
            weight = WEIGHT * match.closeness**0.5
            texts.append(MemoryBias(vocabulary.encode(target)[:MAX_TOKENS], weight))
        return texts


def _adapted(entry: Pair, text: str) -> str | None:
    """Return the entry's translation with the values of `text`, if it is plain where they go."""
    before, after = VARIABLE.findall(entry.source), VARIABLE.findall(text)
    changes = dict(zip(before, after, strict=True))
    counts, in_target = Counter(before), Counter(VARIABLE.findall(entry.target))
    for old, new in zip(before, after, strict=True):
        same_kind = old[0] == new[0] or (old[0] + new[0]).isdigit()
        if changes[old] != new or (old != new and (counts[old] != in_target[old] or not same_kind)):
            return None
    return VARIABLE.sub(lambda match: changes.get(match[0], match[0]), entry.target)
