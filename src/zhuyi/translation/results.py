"""From the hypotheses for a line's sentences to the line's translation."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhuyi.search.requests import Hypothesis
from zhuyi.text.languages import join_sentences
from zhuyi.text.masking import Masked
from zhuyi.text.numbers import lost_numbers
from zhuyi.text.sentences import normalize
from zhuyi.text.spans import same_spans
from zhuyi.text.tokenizer import UNKNOWN, Tokenizer
from zhuyi.translation.planning import Plan, Segment

WARNINGS = {
    "length_cap": "the output reached its length cap, and may repeat itself or stop short",
    "cut": "a sentence was too long for the model, and was translated in pieces",
    "unknown_source": "the model does not know some characters, and may have left them out",
    "unknown_output": "the model wrote something that spells no character, and it was left out",
    "untranslated": "the model gave nothing usable, so the source was copied",
    "fragments": "the model lost a protected span, so the text around it was translated in parts",
    "numbers": "a number is missing or changed",
}
FULL_STOPS = ".!?。！？"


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
    if lost := [
        span
        for span in dict.fromkeys(unknown + tokenizer.source.flattened(segment.text))
        if span not in text
    ]:
        warnings["unknown_source"] = f"{WARNINGS['unknown_source']}: {' '.join(lost)!r}"
    return Draft(text, hypothesis, warnings)


def from_fragments(masked: Masked, pieces: Sequence[str], drafts: Mapping[int, Draft]) -> Draft:
    """A segment's text and stand-ins in turn, with the drafts for some of them by place."""
    texts, used = list(pieces), list(drafts.values())
    for i, draft in drafts.items():
        source, text = pieces[i].strip(), masked.scrubbed(draft.text)
        # Models finish a fragment as if it were a sentence.
        text = (text if source[-1] in FULL_STOPS else text.rstrip(FULL_STOPS)) or source
        texts[i] = f" {text} " if text[0].isalnum() or pieces[i][0] == " " else f"{text} "
    warnings = _warnings(used) | {"fragments": WARNINGS["fragments"]}
    return Draft(normalize("".join(texts)), _joined(used), warnings)


def _warnings(drafts: Sequence[Draft]) -> dict[str, str]:
    return {code: text for draft in drafts for code, text in draft.warnings.items()}


def _joined(drafts: Sequence[Draft]) -> Hypothesis:
    return Hypothesis(
        sum(draft.hypothesis.score for draft in drafts),
        [token for draft in drafts for token in draft.hypothesis.tokens],
        [value for draft in drafts for value in draft.hypothesis.log_probs],
    )


def best_combinations(choices: Sequence[Sequence[Draft]], count: int) -> list[list[Draft]]:
    """The `count` best ways to choose one draft for each segment."""
    if len(choices) == 1:
        return [[draft] for draft in choices[0]]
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
    tokenizer: Tokenizer, plan: Plan, combinations: Sequence[Sequence[Draft]]
) -> Translation:
    masked, candidates, warnings = plan.masked, list[Candidate](), dict[str, str]()
    for drafts in combinations if plan.segments else []:
        joined = join_sentences([draft.text for draft in drafts], plan.target)
        text = masked.restore(joined)
        if masked.spans and not same_spans(masked.line, text):
            continue  # something that the model wrote has run together with a span
        if not candidates:
            warnings = _warnings(drafts)
            if lost := lost_numbers(masked.prose(masked.text), masked.prose(joined)):
                warnings["numbers"] = f"{WARNINGS['numbers']}: {', '.join(lost)}"
        score, tokens, log_probs = _joined(drafts)
        candidates.append(Candidate(text, score, [*map(tokenizer.target.piece, tokens)], log_probs))
    if plan.segments and not candidates:
        warnings = {"untranslated": WARNINGS["untranslated"]}
    return Translation(plan.line, candidates or [Candidate(masked.line, 0.0, [], [])], warnings)


def log_warnings(line: int, translation: Translation) -> None:
    for message in translation.warnings.values():
        logging.getLogger("zhuyi").warning("line %d: %s", line, message)
