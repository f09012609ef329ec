"""A starter's corpora lose their noise, their repeats and whatever the starter is tested on."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from sources import Data, Text

from zhuyi.facts import compare, find_facts, lost_numbers
from zhuyi.languages import HAN

_SPAN = re.compile(r"`[^`]*`|<[^<>]*>|\]\([^()]*\)|&\w+;")
_IDENTIFIER = re.compile(r"\b\w*(?:[a-z][A-Z]|[_\d])\w*", re.ASCII)
_CAMEL_CASE = re.compile(r"\b[A-Za-z]*[a-z][A-Z][A-Za-z]*", re.ASCII)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff\xad]")
# Marks of the publisher's translation engine: it moves blanks, and misreads [in] and [out].
_ENGINE_MARKS = re.compile(r'^\\?\[(in|out)\b|[`>*] -\w|[`>*] [.,]( |$)|" \*|\* "|\w \+ |# A\d')


def key(text: str) -> str:
    """Return a string that is the same for texts that differ only in case, signs and markup."""
    return re.sub(r"[\W_]", "", _SPAN.sub("", text)).casefold()


class Cleaner:
    """Cleans the corpora of one language pair in turn. `dropped` counts pairs by reason."""

    def __init__(self, data: Data) -> None:
        self._data, self._language, self._seen = data, data.language, set[str]()
        self.tested = {key(text) for text in data.tested()}
        self.dropped = Counter[str]()

    def clean(self, pairs: Iterable[Text], manual: bool, by_machine: bool) -> Iterator[Text]:
        for pair in pairs:
            english, other = (" ".join(_INVISIBLE.sub("", side).split()) for side in pair)
            # Manuals say the same of thousands of names.
            pattern = key(_IDENTIFIER.sub("X", english)) if manual else None
            reason = "repeated" if pattern in self._seen else None
            if not reason and (key(english) in self.tested or key(other) in self.tested):
                reason = "tested on"
            reason = reason or (self._noise(english, other) if manual else None)
            if reason := reason or (self._engine_fault(english, other) if by_machine else None):
                self.dropped[reason] += 1
                continue
            if pattern:
                self._seen.add(pattern)
            yield english, other

    def _noise(self, english: str, other: str) -> str | None:
        prose, translated = _SPAN.sub(" ", english), _SPAN.sub(" ", other)
        if not re.search(r"\b[A-Za-z][a-z]", _IDENTIFIER.sub("", prose)):
            return "no prose"
        same = not HAN.search(translated) if self._language == "zh" else key(english) == key(other)
        if same and len(prose.split()) > 2:
            return "untranslated"
        if Counter(re.findall("`[^`]*`", english)) != Counter(re.findall("`[^`]*`", other)):
            return "other code"
        return None

    def _engine_fault(self, english: str, other: str) -> str | None:
        language = self._language
        prose, translated = _SPAN.sub(" ", english), _SPAN.sub(" ", other)
        if _ENGINE_MARKS.search(other) or _ENGINE_MARKS.search(english[:6]):
            return "the engine's marks"
        if any(name not in other for name in _CAMEL_CASE.findall(prose)):
            return "other names"
        if language == "zh" and re.search(f'{HAN.pattern} ?[;,.":?(]', translated):
            return "narrow punctuation"
        if language == "de":
            if re.search(r"[`>] *\.?$", other) and not re.search(r"[`>] *\.?$", english):
                return "moved code"
            for first, second in pairwise(translated.lower().replace(".", " .").split()):
                joined = first + second.rstrip(",:")
                if first.endswith(("ungs", "eits")) or (len(joined) > 8 and joined in self._words):
                    return "split compounds"
        facts = find_facts(prose, "en", language, knows=lambda _: True)
        corrected, lost = compare(facts, translated, language)
        return "other numbers" if lost_numbers(lost, corrected, language) else None

    @cached_property
    def _words(self) -> set[str]:
        """The words that people wrote in the other language."""
        pairs = self._data.manual("human")
        return {word for _, other in pairs for word in re.findall(r"\w+", other.lower())}
