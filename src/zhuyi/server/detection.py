"""Telling which language a text is in."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from zhuyi.languages import CHINESE, HAN, base_language, match_language
from zhuyi.languages.chinese import TRADITIONAL, is_traditional
from zhuyi.text.coded import CodedText

SAMPLE = 1000  # characters of prose, from the start of a text
# A served language counts as this many times as likely. Without it, a third of menu items are
# mistaken for another language.
SERVED_PRIOR = 10
NO_LANGUAGE = "zxx"


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class Detector:
    def __init__(self, served: Collection[str]) -> None:
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        self._served = served
        labels = [*self._identifier.labels, TRADITIONAL]
        self._codes = {label: match_language(label, served) or label for label in labels}
        self._served_labels = {label for label in labels if self._codes[label] in served}

    def rank(self, texts: Iterable[CodedText]) -> list[Guess]:
        """Return all languages, likeliest first. A served one has the code it is served under."""
        text, weights = _sample(texts), dict.fromkeys(self._served, 0.0)
        has_han = HAN.search(text)
        for label, chance in self._identifier.rank(text):
            if label == NO_LANGUAGE or (not has_han and base_language(label) in CHINESE):
                continue
            code = self._codes[TRADITIONAL if label == "zh" and is_traditional(text) else label]
            prior = SERVED_PRIOR if label in self._served_labels else 1
            weights[code] = weights.get(code, 0) + chance * prior
        total = sum(weights.values()) or 1
        guesses = [Guess(code, round(100 * weight / total, 1)) for code, weight in weights.items()]
        return sorted(guesses, key=lambda guess: -guess.confidence)


def _sample(texts: Iterable[CodedText]) -> str:
    sample = ""
    for text in texts:
        sample = " ".join([*sample.split(), *text.prose().split()])
        if len(sample) >= SAMPLE:
            break
    return sample[:SAMPLE]
