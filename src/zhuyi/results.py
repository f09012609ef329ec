"""From the hypotheses for a line's sentences to the line's translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhuyi.decoding.search import Hypothesis
from zhuyi.text.sentences import normalize
from zhuyi.text.tokenizer import UNKNOWN, Tokenizer

WARNINGS = {
    "length_cap": "the output reached its length cap, and may repeat itself or stop short",
    "cut": "a sentence was too long for the model, and was translated in pieces",
    "unknown_source": "the model does not know some characters, and may have left them out",
    "unknown_output": "the model wrote something that spells no character, and it was left out",
    "untranslated": "the model wrote nothing for a sentence, so it was copied",
}


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # log-probability divided by the length penalty, summed over the sentences
    tokens: list[str]  # subwords, with each sentence's end token
    log_probs: list[float]  # one for each token


@dataclass(frozen=True)
class Translation:
    """What became of one line."""

    source: str
    candidates: list[Candidate]  # best first
    warnings: dict[str, str]  # a message for each code in WARNINGS that applies

    @property
    def text(self) -> str:
        return self.candidates[0].text


class Segment(NamedTuple):
    """A sentence, or a piece of a long one."""

    text: str
    ids: list[int] | None  # None if it has no words, and is copied
    cut: bool = False


class Draft(NamedTuple):
    """A translation of a segment or a line, before its tokens are spelled out."""

    text: str
    hypothesis: Hypothesis
    warnings: dict[str, str]


def copied(text: str) -> Draft:
    return Draft(text, Hypothesis(0.0, [], []), {})


def spell(tokenizer: Tokenizer, segment: Segment, hypothesis: Hypothesis) -> Draft:
    codes, tokens = ["cut"] if segment.cut else [], hypothesis.tokens
    if tokens[-1] == tokenizer.config.end:
        tokens = tokens[:-1]
    else:
        codes.append("length_cap")
    text = tokenizer.target.decode(tokens)
    unknown = tokenizer.source.unknown_spans(segment.text, segment.ids or [])
    if UNKNOWN in text:
        # A model copies the unknown token, so in equal numbers each stands for the source's.
        first, *rest = text.split(UNKNOWN)
        if len(rest) == len(unknown) == tokens.count(tokenizer.target.unknown):
            text = first + "".join(span + after for span, after in zip(unknown, rest, strict=True))
        else:
            text = text.replace(UNKNOWN, "")
            codes.append("unknown_output")
    text = normalize(text)
    if not text:
        text = segment.text
        codes.append("untranslated")
    warnings = {code: WARNINGS[code] for code in codes}
    if lost := [span for span in dict.fromkeys(unknown) if span not in text]:
        warnings["unknown_source"] = f"{WARNINGS['unknown_source']}: {' '.join(lost)!r}"
    return Draft(text, hypothesis, warnings)


def best_combinations(choices: Sequence[Sequence[Draft]], count: int) -> list[list[Draft]]:
    """The `count` best ways to choose one draft for each segment."""
    # A path is its score and a linked list of drafts, so that long lines take linear time.
    paths: list[tuple[float, tuple]] = [(0.0, ())]  # type: ignore[type-arg]
    for drafts in choices:
        longer = [(s + d.hypothesis.score, (path, d)) for s, path in paths for d in drafts]
        paths = sorted(longer, key=lambda path: -path[0])[:count]
    combinations = []
    for _, path in paths:
        combination = []
        while path:
            path, draft = path
            combination.append(draft)
        combinations.append(combination[::-1])
    return combinations


def assemble(
    tokenizer: Tokenizer, source: str, combinations: Sequence[Sequence[Draft]], gap: str
) -> Translation:
    candidates = [
        Candidate(
            text=gap.join(draft.text for draft in drafts),
            score=sum(draft.hypothesis.score for draft in drafts),
            tokens=[tokenizer.target.piece(t) for d in drafts for t in d.hypothesis.tokens],
            log_probs=[value for draft in drafts for value in draft.hypothesis.log_probs],
        )
        for drafts in combinations
    ]
    warnings = {code: text for draft in combinations[0] for code, text in draft.warnings.items()}
    return Translation(source, candidates, warnings)
