"""These types hold what becomes of a text: drafts of its segments, and then its translation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zhuyi.search.requests import Hypothesis, SearchRequest
from zhuyi.text.coded import CodedText, joined

WARNINGS = {
    "length_cap": "the output reached its length cap, and may repeat itself or stop short",
    "repeats": "the output repeats itself",
    "too_short": "the output is far shorter than the source, and may leave something out",
    "cut": "a sentence was too long for the model, and was translated in pieces",
    "unknown_source": "the model does not know some characters, and may have left them out",
    "unknown_output": "the model wrote something that spells no character, and it was left out",
    "untranslated": "the model gave no translation, so the source was copied",
    "skipped": "some of the file's text was left untranslated",
    "fragments": "the model lost a protected span, so the text around it was translated in parts",
    "numbers": "a number is missing or changed",
    "facts": "a unit, currency, sign, day or name is missing or changed",
    "language": "the text is not in the language that the model reads, so it was copied",
    "glossary": "a term of the glossary could not be placed",
    "low_confidence": "the model is unsure, and the meaning may be wrong",
}

DOUBTFUL = 0.5  # a confidence below this gets the warning low_confidence

Warnings = dict[str, str]  # by name, the message of each warning that applies


def warning(name: str, detail: str = "") -> Warnings:
    return {name: f"{WARNINGS[name]}: {detail}" if detail else WARNINGS[name]}


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # log-probability divided by the length penalty, summed over the sentences
    tokens: list[str]  # subwords, with each sentence's end token
    log_probs: list[float]  # one for each token


@dataclass(frozen=True)
class Match:
    """A match is an entry of a translation memory that is like the text."""

    source: str
    target: str
    file: str
    line: int
    closeness: float  # 1 if it is the very text, 0.99 if but for numbers and placeholders

    def __str__(self) -> str:
        place = f"{Path(self.file).name}, line {self.line}"
        return f"{self.closeness:.0%} match in {place}: {self.source} = {self.target}"


class Search(NamedTuple):
    request: SearchRequest
    hypothesis: Hypothesis


class Draft(NamedTuple):
    """A draft is a translation of a segment or a text, before its codes get their blanks."""

    text: CodedText
    warnings: Warnings
    searches: Sequence[Search] = ()  # that it came from: one for each segment or fragment

    @property
    def score(self) -> float:
        return sum([search.hypothesis.score for search in self.searches], 0.0)

    @property
    def tokens(self) -> list[int]:
        return [token for search in self.searches for token in search.hypothesis.tokens]

    @property
    def log_probs(self) -> list[float]:
        return [value for search in self.searches for value in search.hypothesis.log_probs]


def merged(drafts: Sequence[Draft]) -> Draft:
    warnings = {name: text for draft in drafts for name, text in draft.warnings.items()}
    searches = [search for draft in drafts for search in draft.searches]
    return Draft(joined([draft.text for draft in drafts]), warnings, searches)


@dataclass(frozen=True)
class Translation:
    """A translation is the result for one line or text unit. It has at least one candidate.

    For `Run <b>make</b>`, `text` is `运行 <b>make</b>`, and `coded` has the source's two codes.
    """

    source: str
    candidates: list[Candidate]  # best first
    warnings: Warnings
    confidence: float  # of its least sure sentence, from 0 to 1; a copied line has 1
    matches: list[Match]  # the closest of each sentence that has one
    coded: CodedText = field(repr=False, compare=False)  # the best candidate
    segments: Sequence[Draft] = field(default=(), repr=False, compare=False)  # its sentences

    def __post_init__(self) -> None:
        if self.warnings:  # so that a report has all of these before the others
            object.__setattr__(self, "confidence", min(self.confidence, DOUBTFUL))

    @classmethod
    def given(cls, source: str, coded: CodedText, matches: Sequence[Match] = ()) -> "Translation":
        """Return a translation that took no model."""
        return cls(source, [Candidate(coded.written(), 0.0, [], [])], {}, 1.0, [*matches], coded)

    @property
    def text(self) -> str:
        return self.candidates[0].text
