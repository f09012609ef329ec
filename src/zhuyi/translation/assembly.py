"""From the drafts of a line's segments to the line's translation."""

import re
from collections.abc import Sequence
from typing import Any

from zhuyi.search.requests import Hypothesis
from zhuyi.store.description import Description
from zhuyi.text.marked import Kind, MarkedText
from zhuyi.text.markup.accelerators import accelerator_key, with_accelerator
from zhuyi.text.markup.icu import icu_keywords
from zhuyi.text.masking.skeleton import WORD, Skeleton, joined
from zhuyi.text.masking.spacing import GAP, placed_spans, restore
from zhuyi.translation.confidence import confidence
from zhuyi.translation.planning import Plan, Segment
from zhuyi.translation.results import Candidate, Draft, Translation, merged, warning

_COPIED = Hypothesis(0.0, [], [])


def assemble(
    description: Description, plan: Plan, choices: Sequence[Sequence[Draft]], n_best: int
) -> Translation:
    """`choices` are each segment's drafts."""
    if not choices:
        text, spans = plan.marked.text, []
        if plan.matches:
            whole = joined([part for part in plan.parts if isinstance(part, Skeleton)])
            whole = _as_written(plan.marked, whole, plan.target)
            text, spans = restore(whole, plan.target), placed_spans(whole, plan.target)
        return Translation(plan.line, [Candidate(text, 0.0, [], [])], {}, 1.0, plan.matches, spans)
    lines = [_line(plan, drafts) for drafts in _best_combinations(choices, n_best)]
    candidates, piece = [], description.tokenizer.target.piece
    for skeleton, (score, tokens, log_probs), _ in lines:
        text = restore(_as_written(plan.marked, skeleton, plan.target), plan.target)
        candidates.append(Candidate(text, score, [*map(piece, tokens)], log_probs))
    skeleton, best, warnings = lines[0]
    spans = []
    if skeleton.hidden:
        spans = placed_spans(_as_written(plan.marked, skeleton, plan.target), plan.target)
    sureness = confidence(best.log_probs)
    if sureness < description.task.low_confidence:
        warnings = warnings | warning("low_confidence")
    return Translation(plan.line, candidates, warnings, sureness, plan.matches, spans)


def _line(plan: Plan, drafts: list[Draft]) -> Draft:
    if len(plan.parts) == 1:
        return drafts[0]
    each = iter(drafts)
    return merged(
        [next(each) if isinstance(p, Segment) else Draft(p, _COPIED, {}) for p in plan.parts]
    )


def _as_written(source: MarkedText, translation: Skeleton, language: str) -> Skeleton:
    """With what the source spelled into its prose: an accelerator, or apostrophes that escape."""
    if not source.spans:
        return translation
    text = translation.text
    doubled = "''" in source.text and any(span.kind is Kind.LETTER for span in source.spans)
    if doubled or "java" in source.syntax.formats:
        text = re.sub("'+", "''", text)
    elif icu_keywords(source.text):
        text = re.sub(f"'+(?={WORD}|{GAP})", "''", text)
    for span in source.spans:
        if span.kind is Kind.ACCELERATOR:
            text = with_accelerator(text, accelerator_key(source.text, span), language)
    return translation._replace(text=text)


def _best_combinations(choices: Sequence[Sequence[Draft]], count: int) -> list[list[Draft]]:
    """The `count` best ways to choose one draft for each segment."""
    if len(choices) == 1:
        return [[draft] for draft in choices[0]]
    # A path is its score and a linked list of drafts, so that long lines take linear time.
    paths: list[tuple[float, tuple[Any, ...]]] = [(0.0, ())]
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
