"""The drafts of a text's segments are assembled, with what was copied, into its translation."""

import re
from collections.abc import Sequence
from typing import Any

from zhuyi.store.description import Description
from zhuyi.text.coded import REPLACED, WORD, CodedText, Kind
from zhuyi.text.markup.accelerators import accelerator_key, with_accelerator
from zhuyi.text.markup.icu import icu_keywords
from zhuyi.text.masking.matching import with_format_codes
from zhuyi.text.masking.spacing import GAP, with_spacing
from zhuyi.translation.confidence import confidence
from zhuyi.translation.planning import Plan, Segment
from zhuyi.translation.results import (
    DOUBTFUL,
    Candidate,
    Draft,
    Translation,
    Warnings,
    merged,
    warning,
)

QUOTED = 40  # characters of a doubtful sentence, where its text has others


def assemble(
    description: Description, plan: Plan, choices: Sequence[Sequence[Draft]], n_best: int
) -> Translation:
    """Return the translation that the best of each segment's `choices` make."""
    if not choices:
        text = _finished(plan, _whole(plan, []).text) if plan.matches else plan.source
        return Translation.given(plan.line, text, plan.matches)
    combinations, piece = _best_combinations(choices, n_best), description.tokenizer.target.piece
    drafts = [_whole(plan, segments) for segments in combinations]
    texts = [_finished(plan, draft.text) for draft in drafts]
    candidates = [
        Candidate(text.written(), draft.score, [*map(piece, draft.tokens)], draft.log_probs)
        for text, draft in zip(texts, drafts, strict=True)
    ]
    sureness, warnings = _judged(description, plan, combinations[0], drafts[0].warnings)
    return Translation(
        plan.line, candidates, warnings, sureness, plan.matches, texts[0], combinations[0]
    )


def _judged(
    description: Description, plan: Plan, segments: list[Draft], warnings: Warnings
) -> tuple[float, Warnings]:
    """Return the confidence of a text's least sure sentence, and the text's warnings."""
    each = [confidence(draft, description.tokenizer.source) for draft in segments]
    if (least := min(each)) >= DOUBTFUL:
        return least, warnings
    sentence = plan.segments[each.index(least)].input.sentence.written()
    quote = repr(sentence[:QUOTED] + "…" * (len(sentence) > QUOTED)) if len(each) > 1 else ""
    return least, warnings | warning("low_confidence", quote)


def _whole(plan: Plan, segments: list[Draft]) -> Draft:
    if len(plan.parts) == len(segments) == 1:
        return segments[0]
    each = iter(segments)
    return merged([next(each) if isinstance(p, Segment) else Draft(p, {}) for p in plan.parts])


def _finished(plan: Plan, text: CodedText) -> CodedText:
    """Return a draft's text as the user gets it, with the source's codes and no others."""
    if plan.source.codes and not plan.remembered:
        text = text._replace(text=_spelled_like(plan.source, text.text, plan.language))
    text = with_spacing(text, plan.language)
    if any(replaced := [code.kind in REPLACED for code in text.codes]):
        text = text.unwrapped(replaced)
    return with_format_codes(plan.source, text) if plan.matches else text


def _spelled_like(source: CodedText, text: str, language: str) -> str:
    """Add what the source spelled into its prose: an accelerator, or apostrophes that escape."""
    written, kinds = source.written(), [code.kind for code in source.codes]
    if ("''" in written and Kind.LETTER in kinds) or "java" in source.syntax.formats:
        text = re.sub("'+", "''", text)
    elif icu_keywords(written):
        text = re.sub(f"'+(?={WORD}|{GAP})", "''", text)
    if Kind.ACCELERATOR in kinds:
        key = accelerator_key(written, source.spans()[kinds.index(Kind.ACCELERATOR)])
        text = with_accelerator(text, key, language)
    return text


def _best_combinations(choices: Sequence[Sequence[Draft]], count: int) -> list[list[Draft]]:
    """Return the `count` best ways to choose one draft for each segment."""
    if len(choices) == 1:
        return [[draft] for draft in choices[0]]
    # A path is its score and a linked list of drafts, so that long lines take linear time.
    paths: list[tuple[float, tuple[Any, ...]]] = [(0.0, ())]
    for drafts in choices:
        longer = [(s + d.score, (path, d)) for s, path in paths for d in drafts]
        paths = sorted(longer, key=lambda path: -path[0])[:count]
    combinations = []
    for _, path in paths:
        combination = []
        while path:
            path, draft = path
            combination.append(draft)
        combinations.append(combination[::-1])
    return combinations
