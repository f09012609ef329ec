"""These rules find the words that may be names which a model does not know."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from zhuyi.facts.fact import Knows
from zhuyi.facts.literals import Literal
from zhuyi.facts.words import LETTER, Words, words_for
from zhuyi.text.coded import OPEN

_LAST_WORD = re.compile(r"\b([A-Z][a-z]+)( of| and)?[- ]$")
_NEXT_WORD = re.compile(r"(?:['’]s| of| and)?[- ]([A-Z][a-z]+)")
_CAPITALISED = re.compile(rf"[A-ZÀ-ÖØ-ÞĀ-ž](?<![A-Za-zÀ-ž\d_'’].){LETTER}{{2,}}+(?![\d_]|['’]t)")
_OPENS_SENTENCE = re.compile(rf"(?:^|[:.!?“„\"‘—–])[\s{OPEN}(]*$")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr|Prof|Herrn?|Frau)\.? $")
_FOREIGN_LETTER = re.compile("[^A-Za-zäöüßÄÖÜé]")
_PREFIXES = "re", "un", "de", "pre", "sub", "non", "dis", "mis", "auto", "over", "multi", "in"
_ENDINGS = "s", "es", "er", "ers", "or", "ors", "al", "ed", "ing", "ly", "e", "en", "n"


@dataclass
class Name(Literal):
    """A name is a word with a capital that the model hardly saw. It may yet have a translation."""

    source: str  # its whole sentence
    language: str
    knows: Knows
    is_likely: bool  # if not, it counts as lost only where the model has tried to spell it

    def is_in(self, output: str, times: int, language: str) -> bool:
        if super().is_in(output, times, language):
            return times == 1 or output.count(self.text) >= times or not self.is_garbled_in(output)
        if self.is_likely or (self.is_garbled_in(output) and not self.is_made_of_known_words()):
            return (place := self.written(language)) != self.text and place in output
        return True

    def is_garbled_in(self, output: str) -> bool:
        """Tell whether a translation has an unknown word that begins like it, as Brzyk does."""
        words = [word for word in _CAPITALISED.findall(output) if word[:2] == self.text[:2]]
        return any(
            w not in self.source and not (self.knows(w) or self.knows(w.lower())) for w in words
        )

    def is_made_of_known_words(self) -> bool:
        has_compounds = words_for(self.language).capitalises_nouns
        return _is_made_of_known_words(self.text.lower(), has_compounds, self.knows)

    def keeps_case(self, text: str) -> bool:
        return self.is_likely and (len(text) > 4 or not text[1:].islower())

    def written(self, language: str) -> str:
        """Return the name as it is, unless it is that of a country, continent or language."""
        from zhuyi.facts.locales import local_name

        return local_name(self.text, self.language, language) or self.text


def names(text: str, language: str, knows: Knows) -> Iterator[Name]:
    """Yield the words of a source that may be names."""
    words = words_for(language)
    if not words.ordinary_word:  # no rules are known for it
        return
    for match in _CAPITALISED.finditer(text):
        if knows(word := match[0]) or not word[0].isupper():
            continue
        name = Name(*match.span(), word, text, language, knows, is_likely=True)
        before, after = text[max(0, name.start - 24) : name.start], text[name.end : name.end + 40]
        if not word[1:].islower():  # NVIDIA and ToR, but not CPUs or IMPORTANT
            if not (knows(word.removesuffix("s")) or (word[3:] and knows(word.lower()))):
                yield name
        elif _TITLE.search(before) or _FOREIGN_LETTER.search(word):
            yield name
        elif not (knows(word.lower()) or _pattern(words.before_label).fullmatch(word.lower())):
            name.is_likely = _stands_like_a_name(name, before, after, words)
            if not (name.is_likely and name.is_made_of_known_words()):
                yield name


def _stands_like_a_name(name: Name, before: str, after: str, words: Words) -> bool:
    """Tell whether a rare word's spelling and neighbours make it likely to be a name."""
    word, text, start, knows = name.text, name.source, name.start, name.knows
    if _pattern(words.ordinary_word).search(word):
        return False
    if words.before_noun:  # every noun has a capital, but most have an article or adjective too
        is_verb = _opens_sentence(before) and not _pattern(words.after_subject).match(after)
        is_noun = _pattern(words.before_noun).search(before) and not re.search(
            words.past_verb, before
        )
        return not (is_verb or is_noun or after[:1] == "-")
    # A capital says nothing in a title, such as Control Panel, nor on a word that is no subject.
    last, following = _LAST_WORD.search(before), _NEXT_WORD.match(after)
    if following and knows(following[1].lower()):
        return False
    if last and knows(last[1].lower()):
        return not last[2] and _opens_sentence(text[: start - len(last[0])]) and text[-1] in ".?!"
    return not _opens_sentence(before) or bool(_pattern(words.after_subject).match(after))


def _opens_sentence(before: str) -> bool:
    return bool(_OPENS_SENTENCE.search(before[-24:]))


def _is_made_of_known_words(word: str, has_compounds: bool, knows: Knows) -> bool:
    """Tell whether a word is a known one with a prefix or an ending, or a compound of some."""
    cuts = [0, *(len(prefix) for prefix in _PREFIXES if word.startswith(prefix))]
    cuts += range(4, len(word) - 3) if has_compounds else ()
    heads = (word[:cut].removesuffix("s").capitalize() for cut in range(5, len(word) - 2))
    if has_compounds and any(len(head) > 4 and knows(head) for head in heads):
        return True
    endings = ["", *(ending for ending in _ENDINGS if word.endswith(ending))]
    for stem in {word[cut:].removesuffix(ending) for cut in cuts for ending in endings}:
        if len(stem) > 3 and (knows(stem) or (stem != word and knows(f"{stem}e"))):
            return True
        is_noun = len(stem) > 3 if has_compounds else word == f"{stem}s"
        if is_noun and knows(stem.capitalize()):
            return True
    return False


@lru_cache(32)
def _pattern(verbose: str) -> re.Pattern[str]:
    return re.compile(verbose, re.VERBOSE)
