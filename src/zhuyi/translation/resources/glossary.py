"""A glossary finds its terms in a text, and their translations in an output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from zhuyi.corpus.pairs import Pair
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import CHINESE, HAN, UNSPACED, base_language
from zhuyi.text.coded import CodedText, Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.sentences import normalize_source

MAX_TERMS = 1_000_000
MAX_LENGTH = 200  # characters of a term
ACRONYM = 3  # letters at most; US and IT are not us and it

_UNIT = re.compile(rf"(?:(?!{UNSPACED.pattern})[\w\u0300-\u036f])+|\S")
# The ending of a plural, and the singular's in its place.
_PLURALS = {
    "en": re.compile(r"(?:(?<=[sxzo])|(?<=[cs]h))es$|ies$|(?<=[^s])s$"),
    "de": re.compile(r"e[nr]$|[ens]$"),
}
_ANY_PLURAL = re.compile(r"e?s$")


class Term(NamedTuple):
    start: int
    end: int
    translation: str


class Glossary:
    def __init__(self, pairs: Iterable[Pair], language: str) -> None:
        self._language = base_language(language)
        self._entries: dict[str, list[Pair]] = defaultdict(list)  # those that differ only in case
        self._sizes: dict[str, set[int]] = defaultdict(set)  # in units, by the first
        for count, pair in enumerate(pairs):
            require(count < MAX_TERMS, f"A glossary has at most {MAX_TERMS:,} terms.")
            source, target = normalize_source(pair.source), normalize_source(pair.target)
            self._add(Pair(source, target, pair.file, pair.line))

    def _add(self, new: Pair) -> None:
        if max(len(new.source), len(new.target)) > MAX_LENGTH:
            raise ZhuyiError(
                f"{new.file}, line {new.line}: a term has at most {MAX_LENGTH} characters. "
                "Whole sentences belong in a memory."
            )
        units = [*map(_folded, _UNIT.findall(new.source))]
        alike = self._entries[" ".join(units)]
        for old in alike:
            if old.source == new.source and old.target != new.target:
                raise ZhuyiError(
                    f"The glossary has two translations of {new.source!r}: {old.target!r} in "
                    f"{old.file}, line {old.line}, and {new.target!r} in {new.file}, line "
                    f"{new.line}. Keep one."
                )
        if all(old.source != new.source for old in alike):
            alike.append(new)
            self._sizes[units[0]].add(len(units))

    def find(self, text: str) -> list[Term]:
        """Return the terms in a text, in order. Of two that overlap, the longer is taken."""
        found = sorted(self._candidates(text), key=lambda term: term.start - term.end)
        if self._language in CHINESE and any(HAN.search(text, *term[:2]) for term in found):
            edges = _word_edges(text)
            found = [term for term in found if term.start in edges and term.end in edges]
        terms, taken = list[Term](), set[int]()
        for term in found:
            if taken.isdisjoint(places := range(term.start, term.end)):
                terms.append(term)
                taken.update(places)
        return sorted(terms)

    def _candidates(self, text: str) -> Iterator[Term]:
        matches = list(_UNIT.finditer(text))
        units = [_folded(match[0]) for match in matches]
        for first, unit in enumerate(units):
            for size in {1, *self._sizes.get(unit, ())}:
                if first + size <= len(units):
                    start, end = matches[first].start(), matches[first + size - 1].end()
                    if entry := self._entry(
                        " ".join(units[first : first + size]), text, start, end
                    ):
                        yield Term(start, end, entry.target)

    def _entry(self, key: str, text: str, start: int, end: int) -> Pair | None:
        for form in key, *self._singulars(key):
            if alike := self._entries.get(form):
                written = text[start:end]
                for entry in alike:
                    if written.startswith(entry.source):
                        return entry
                words = [e for e in alike if len(e.source) > ACRONYM or not e.source.isupper()]
                # The first word of a sentence has a capital that the term may not.
                words.sort(key=lambda entry: not entry.source.islower())
                if words and (form == key or len(form) >= ACRONYM):
                    return words[0]
        return None

    def _singulars(self, key: str) -> list[str]:
        ending = _PLURALS.get(self._language, _ANY_PLURAL).search(key, max(2, len(key) - 3))
        if not ending:
            return []
        return [key[:-1], key[: ending.start()] + ("y" if ending[0] == "ies" else "")]

    def freed(self, text: CodedText) -> CodedText:
        """Return the text with each name that is a term, such as StatefulSet, as prose again."""
        if not any(code.kind is Kind.NAME for code in text.codes):
            return text
        covered = {place for term in self.find(text.written()) for place in range(*term[:2])}
        are_terms = [
            code.kind is Kind.NAME
            and covered.issuperset(range(start, end))
            and not STAND_IN.search(code.text)
            for start, end, code in text.spans()
        ]
        return text.unwrapped(are_terms)


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'")


def _word_edges(text: str) -> set[int]:
    """Return where Chinese words meet, so that 中国 is not found in 发展中国家."""
    import rjieba  # it takes half a second to load its dictionary

    return {0, *accumulate(map(len, rjieba.cut(text, False)))}


def missed(terms: Sequence[Term], output: str) -> list[Term]:
    """Return the terms that `output` lacks. One counts with any ending, and inside a compound."""
    wanted, output, short = Counter(term.translation for term in terms), _folded(output), set[str]()
    for translation, count in wanted.items():
        pattern = re.escape(_folded(translation))
        if len(translation) <= ACRONYM and not UNSPACED.match(translation):
            pattern = f"(?<![a-z]){pattern}(?![a-z]{{3}})"
        if len(re.findall(pattern, output)) < count:
            short.add(translation)
    return [term for term in terms if term.translation in short]
