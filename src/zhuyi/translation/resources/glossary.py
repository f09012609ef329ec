"""A glossary finds its terms in a text, and their translations in an output."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from zhuyi.corpus.pairs import Pair
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import CHINESE, HAN, UNSPACED, base_language
from zhuyi.text.coded import CodedText, Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.sentences import normalize_source
from zhuyi.translation.integrity import adds_arguments
from zhuyi.translation.resources.words import (
    ChineseWords,
    forms_of,
    is_inflected,
    opens_a_command,
    stem,
)

MAX_TERMS = 1_000_000
MAX_LENGTH = 200  # characters of a term
ACRONYM = 3  # letters at most; US and IT are not us and it
SAMPLED = 1000  # entries whose translations are looked for in the source, to notice a swap

_UNIT = re.compile(rf"(?:(?!{UNSPACED.pattern})[\w\u0300-\u036f])+|\S")

log = logging.getLogger("zhuyi")


class Term(NamedTuple):
    start: int
    end: int
    translation: str
    language: str  # of the translation, which an output may inflect


class _Hit(NamedTuple):
    start: int
    end: int
    entry: Pair


class Glossary:
    """A glossary holds terms by the stems of their words, so that one look-up finds any form.

    With the entry `Vertrag,contract`, `Die Verträge` has the term (4, 12, "contract", "en").
    """

    def __init__(self, pairs: Iterable[Pair], language: str, target: str) -> None:
        self._language, self._target = base_language(language), base_language(target)
        self._entries: dict[str, list[Pair]] = defaultdict(list)
        self._sizes: dict[str, set[int]] = defaultdict(set)  # in units, by the first one's stem
        self._translations: dict[str, Pair] = {}  # emptied once a term is found
        self._said: set[Pair] = set()
        for count, pair in enumerate(pairs):
            require(count < MAX_TERMS, f"A glossary has at most {MAX_TERMS:,} terms.")
            source, target = normalize_source(pair.source), normalize_source(pair.target)
            self._add(entry := Pair(source, target, pair.file, pair.line))
            if count < SAMPLED and len(target) > ACRONYM and _folded(target) not in _folded(source):
                self._translations[_folded(target)] = entry

    def _add(self, new: Pair) -> None:
        if max(len(new.source), len(new.target)) > MAX_LENGTH:
            raise ZhuyiError(
                f"{new.file}, line {new.line}: a term has at most {MAX_LENGTH} characters. "
                "Whole sentences belong in a memory."
            )
        stems = [*map(stem, _UNIT.findall(_folded(new.source)))]
        alike = self._entries[" ".join(stems)]
        for old in alike:
            if old.source == new.source and old.target != new.target:
                raise ZhuyiError(
                    f"The glossary has two translations of {new.source!r}: {old.target!r} in "
                    f"{old.file}, line {old.line}, and {new.target!r} in {new.file}, line "
                    f"{new.line}. Keep one."
                )
        if all(old.source != new.source for old in alike):
            alike.append(new)
            self._sizes[stems[0]].add(len(stems))

    def find(self, sentence: CodedText, is_common: Callable[[str], bool]) -> list[Term]:
        """Return the terms to use in a sentence, in order.

        `is_common` tells whether a lower-case word is an everyday one of the source language.
        """
        terms, hits = [], self._hits(text := sentence.text)
        for start, end, entry in hits:
            if self._is_another_word(text, start, end, entry, is_common):
                continue
            if adds_arguments(entry.source, entry.target, sentence.syntax):
                self._say(entry, "not used in messages, as it would add a placeholder or tag")
            else:
                terms.append(Term(start, end, entry.target, self._target))
        if hits:
            self._translations = {}
        elif self._translations:
            self._notice_a_swap(text)
        return terms

    def _hits(self, text: str) -> list[_Hit]:
        """Return where the text has a form of a term. Of two that overlap, the longer is taken."""
        found = sorted(self._candidates(text), key=lambda hit: hit.start - hit.end)
        if self._language in CHINESE and any(HAN.search(text, *hit[:2]) for hit in found):
            words = ChineseWords(text)
            found = [hit for hit in found if words.allow(hit.start, hit.end)]
        hits, taken = list[_Hit](), set[int]()
        for hit in found:
            if taken.isdisjoint(places := range(hit.start, hit.end)):
                hits.append(hit)
                taken.update(places)
        return sorted(hits)

    def _candidates(self, text: str) -> Iterator[_Hit]:
        units = list(_UNIT.finditer(text))
        stems = [stem(_folded(unit[0])) for unit in units]
        for first, key in enumerate(stems):
            for size in self._sizes.get(key, ()):
                last = first + size
                alike = last <= len(units) and self._entries.get(" ".join(stems[first:last]))
                if alike and (entry := self._entry(alike, [u[0] for u in units[first:last]])):
                    yield _Hit(units[first].start(), units[last - 1].end(), entry)

    def _entry(self, alike: list[Pair], written: list[str]) -> Pair | None:
        """Return the entry that is closest to these words, of those that they are a form of."""
        fitting, spaced = [], " ".join(written)
        for entry in alike:
            if entry.source == spaced:  # the usual case, and much faster
                return entry
            pairs = [*zip(written, _UNIT.findall(entry.source), strict=False)]
            inflected = [i for i, (w, word) in enumerate(pairs) if _folded(w) != _folded(word)]
            same_case = all(w[: len(word)] == word for w, word in pairs)
            is_acronym = len(entry.source) <= ACRONYM and entry.source.isupper()
            if not same_case and (is_acronym or (inflected and len(entry.source) < ACRONYM)):
                continue
            if self._language == "en" and inflected not in ([], [len(pairs) - 1]):
                continue
            if all(is_inflected(*pairs[i], self._language) for i in inflected):
                # The first word of a sentence has a capital that the term may not.
                fitting.append((len(inflected), not same_case, not entry.source.islower(), entry))
        return min(fitting, key=lambda fit: fit[:3])[3] if fitting else None

    def _is_another_word(
        self, text: str, start: int, end: int, entry: Pair, is_common: Callable[[str], bool]
    ) -> bool:
        """Tell whether the text has a verb or a common word that only looks like the term."""
        term, written = entry.source, text[start:end]
        if self._language == "de":
            return _folded(written) != _folded(term) and opens_a_command(text, start, end, "de")
        is_name = term.istitle() and term in entry.target  # Go, Make, Word
        if not (is_name and is_common(term.lower())):
            return False
        return written.islower() or opens_a_command(text, start, end, self._language)

    def _notice_a_swap(self, text: str) -> None:
        found = map(self._translations.get, _UNIT.findall(_folded(text)))
        if entry := next(filter(None, found), None):
            self._translations = {}
            cure = "If its columns are swapped, name their languages in a first row"
            self._say(entry, f"the text has the translation {entry.target!r} and no term. {cure}")

    def _say(self, entry: Pair, message: str) -> None:
        if entry not in self._said:
            self._said.add(entry)
            log.warning("%s, line %d: %s", entry.file, entry.line, message)

    def freed(self, text: CodedText) -> CodedText:
        """Return the text with each name that a term changes, or is more than, as prose again."""
        if not any(code.kind is Kind.NAME for code in text.codes):
            return text
        hits = self._hits(text.written())
        covered = {place for hit in hits for place in range(hit.start, hit.end)}
        wanted = {(start, end, entry.target) for start, end, entry in hits}
        are_terms = [
            code.kind is Kind.NAME
            and covered.issuperset(range(start, end))
            and (start, end, code.text) not in wanted
            and not STAND_IN.search(code.text)
            for start, end, code in text.spans()
        ]
        return text.unwrapped(are_terms)


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'")


def missed(terms: Sequence[Term], output: str) -> list[Term]:
    """Return the terms that `output` lacks. One counts in any form, and inside a compound.

    Letter case counts only for a term with capitals inside it, such as .NET or iPhone.
    """
    wanted = Counter((term.translation, term.language) for term in terms)
    folded, short = _folded(output), set[str]()
    for (translation, language), count in wanted.items():
        cased = re.search("[A-Za-z][A-Z]", translation)
        pattern = re.escape(translation if cased else _folded(translation))
        if len(translation) <= ACRONYM and not UNSPACED.match(translation):
            pattern = f"(?<![A-Za-z]){pattern}(?![A-Za-z]{{3}})"
        found = len(re.findall(pattern, output if cased else folded))
        if found < count and not cased:  # Verträge and policies are more than an added ending
            words = _UNIT.findall(translation)
            forms = forms_of(words, _UNIT.findall(output), language)
            found += sum(_folded(" ".join(words)) not in _folded(form) for form in forms)
        if found < count:
            short.add(translation)
    return [term for term in terms if term.translation in short]
