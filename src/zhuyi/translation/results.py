"""What becomes of a line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zhuyi.search.requests import Hypothesis
from zhuyi.text.marked import Placed
from zhuyi.text.masking.skeleton import Skeleton, joined

WARNINGS = {
    "length_cap": "the output reached its length cap, and may repeat itself or stop short",
    "repeats": "the output repeats itself",
    "too_short": "the output is far shorter than the source, and may leave something out",
    "cut": "a sentence was too long for the model, and was translated in pieces",
    "unknown_source": "the model does not know some characters, and may have left them out",
    "unknown_output": "the model wrote something that spells no character, and it was left out",
    "untranslated": "the model gave nothing usable, so the source was copied",
    "fragments": "the model lost a protected span, so the text around it was translated in parts",
    "numbers": "a number is missing or changed",
    "glossary": "a term of the glossary could not be placed",
    "low_confidence": "the model is unsure: this text is unlike what it learned from",
}

Warnings = dict[str, str]  # a message for each code that applies


def warning(code: str, detail: str = "") -> Warnings:
    return {code: f"{WARNINGS[code]}: {detail}" if detail else WARNINGS[code]}


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # log-probability divided by the length penalty, summed over the sentences
    tokens: list[str]  # subwords, with each sentence's end token
    log_probs: list[float]  # one for each token


@dataclass(frozen=True)
class Match:
    """An entry of a translation memory."""

    source: str
    target: str
    file: str
    line: int
    closeness: float  # 1 if it is the very text, 0.99 if but for numbers and placeholders

    def __str__(self) -> str:
        place = f"{Path(self.file).name}, line {self.line}"
        return f"{self.closeness:.0%} match in {place}: {self.source} = {self.target}"


@dataclass(frozen=True)
class Translation:
    source: str
    candidates: list[Candidate]  # best first
    warnings: Warnings
    confidence: float = 1.0  # from 0 to 1; a line that is only copied has 1
    matches: list[Match] = field(default_factory=list)  # the closest of each sentence that has one
    spans: list[Placed] = field(default_factory=list, repr=False)  # in the best candidate

    @property
    def text(self) -> str:
        return self.candidates[0].text


class Draft(NamedTuple):
    """A translation of a segment or a line, before its spans are put back."""

    text: Skeleton
    hypothesis: Hypothesis
    warnings: Warnings


def merged(drafts: Sequence[Draft]) -> Draft:
    hypothesis = Hypothesis(
        sum(draft.hypothesis.score for draft in drafts),
        [token for draft in drafts for token in draft.hypothesis.tokens],
        [value for draft in drafts for value in draft.hypothesis.log_probs],
    )
    warnings = {code: text for draft in drafts for code, text in draft.warnings.items()}
    return Draft(joined([draft.text for draft in drafts]), hypothesis, warnings)
