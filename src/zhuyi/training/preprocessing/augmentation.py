"""Augmentation adds changed copies of pairs, which teach a model to copy names and markup.

A word and its translation are replaced by a stand-in, a made-up name or a number, or are put
between the two stand-ins of a pair.
"""

import random
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from zhuyi.languages import HAN
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.stand_ins import MOST, spaced
from zhuyi.text.rules import Rule
from zhuyi.training.preprocessing.lexicon import learn_lexicon, words_of

# The share of the pairs that should have each of these. Augmentation adds what a corpus lacks.
STAND_INS, NAMES, NUMBERS = 0.07, 0.02, 0.02
MIN_PAIRS = 200  # with fewer, no word's translation is sure
MAX_CHANGES = 4  # in a pair

Text = tuple[str, str]

_NUMBER = re.compile(r"(?<![A-Za-z0-9])[0-9]+")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{3,}")
_SYLLABLES = [c + v for c in "bdfghjklmnprstvwz" for v in "aeiou"] + [*"klmnrstx", "th", "ck"]


class Augmenter:
    """Makes changed copies of pairs, at rates that make up for what a `sample` lacks."""

    def __init__(self, sample: Sequence[Text], rules_off: Collection[str] = ()) -> None:
        self._random = random.Random(0)
        self._lexicon = learn_lexicon(sample) if len(sample) >= MIN_PAIRS else {}
        shares = [
            sum(bool(_shared(pattern, pair)) for pair in sample) / len(sample)
            for pattern in (STAND_IN, _NAME, _NUMBER)
        ]
        self._stand_in_rate, self._name_rate = STAND_INS - shares[0], NAMES - shares[1]
        # Real numbers are mostly the same few, so they are varied even where there are enough.
        self._vary_rate = min(0.5, NUMBERS / max(shares[2], 1e-9)) if self._lexicon else 0
        self._number_rate = NUMBERS - shares[2] * self._vary_rate
        # A model is not taught to copy what its own pairs do not.
        self._stand_in_rate *= Rule.MARKUP not in rules_off
        self._name_rate *= Rule.NAMES not in rules_off
        if Rule.FACTS in rules_off:
            self._vary_rate = self._number_rate = 0

    def variants(self, source: str, target: str) -> Iterator[Text]:
        pair, chance = (source, target), self._random.random
        if chance() < self._vary_rate and (numbers := _shared(_NUMBER, pair)):
            new = {old: self._number(len(old)) for old in numbers}
            first, second = (_NUMBER.sub(lambda n: new.get(n[0], n[0]), side) for side in pair)
            yield first, second
        for rate, made_up in (self._name_rate, self._name), (self._number_rate, self._number):
            if chance() < rate and (words := self._words(pair)):
                yield _replaced(pair, words[0], (word := made_up(), word))
        augmented = chance() < self._stand_in_rate and not STAND_IN.search(source)
        if augmented and (words := self._words(pair)):
            yield self._with_stand_ins(pair, words[: self._random.randint(1, MAX_CHANGES)])

    def _words(self, pair: Text) -> list[Text]:
        """Return the pair's known words with their translations, where each occurs just once."""
        found: list[Text] = []
        known = sorted(words_of(pair[0]) & self._lexicon.keys())
        for word in self._random.sample(known, len(known)):
            words = word, self._lexicon[word]
            counts = [len(_pattern(w).findall(side)) for w, side in zip(words, pair, strict=True)]
            if counts == [1, 1]:
                found.append(words)
                pair = _replaced(pair, words, ("…", "…"))
        return found

    def _with_stand_ins(self, pair: Text, chosen: list[Text]) -> Text:
        # A corpus of short sentences would otherwise never show the later numbers.
        late = self._random.random() < 0.3
        first = self._random.randint(1, MOST - MAX_CHANGES + 1) if late else 1
        singles, pairs = count(first), count(first)
        for words in sorted(chosen, key=lambda words: pair[0].find(words[0])):
            if self._random.random() < 0.65:
                name = f"X{next(singles)}"
                pair = _replaced(pair, words, (name, name))
            else:
                n = next(pairs)
                pair = _replaced(pair, words, (f"B{n} {words[0]} E{n}", f"B{n} {words[1]} E{n}"))
        return spaced(pair[0]), spaced(pair[1])

    def _name(self) -> str:
        return "".join(self._random.choices(_SYLLABLES, k=self._random.randint(2, 4))).title()

    def _number(self, digits: int = 0) -> str:
        digits = min(digits or self._random.randint(1, 4), 9) + self._random.choice([0, 0, 1])
        return str(self._random.randrange(max(2, 10 ** (digits - 1)), 10**digits))


def _shared(pattern: re.Pattern[str], pair: Text) -> list[str]:
    return [text for text in pattern.findall(pair[0]) if text in pair[1]]


def _pattern(word: str) -> re.Pattern[str]:
    """Return a pattern for the whole word, which has only letters and needs no escaping."""
    return re.compile(word if HAN.match(word) else rf"(?<![A-Za-zÀ-ӿ]){word}(?![A-Za-zÀ-ӿ])")


def _replaced(pair: Text, words: Text, new: Text) -> Text:
    source, target = (_pattern(words[i]).sub(new[i], pair[i], count=1) for i in (0, 1))
    return source, target
