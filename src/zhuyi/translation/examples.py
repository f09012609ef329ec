"""A pair of texts as the model would have been asked, and should have answered."""

from zhuyi.corpus.cleaning import letters
from zhuyi.text.markup import mark_up
from zhuyi.text.masking.matching import match_spans
from zhuyi.text.masking.skeleton import LAYOUT, Skeleton, skeleton_of
from zhuyi.text.masking.splitting import sentences_of
from zhuyi.text.masking.stand_ins import MOST, Names, can_name, mask, name_spans
from zhuyi.text.sentences import normalize

# Two sentences are taken for each other's translation if their share of the paragraph's letters
# is alike: within this factor, and so many letters.
RATIO, SLACK = 1.6, 15


def examples_of(source: str, target: str, first: str, second: str) -> list[tuple[str, str]]:
    """Sentence by sentence if the two sides agree on them. `first` and `second` are languages."""
    whole = skeleton_of(mark_up(source)), skeleton_of(mark_up(target))
    sources, targets = (
        [sentence.body for sentence in sentences_of(side, language) if sentence.body.text]
        for side, language in zip(whole, (first, second), strict=True)
    )
    if sources and _agree(sources, targets):
        return [*map(masked_pair, sources, targets)]
    pair = masked_pair(*whole)
    return [pair if all(pair) else (source, target)]


def _agree(sources: list[Skeleton], targets: list[Skeleton]) -> bool:
    if len(sources) != len(targets) or len(sources) == 1:
        return len(sources) == len(targets)
    sizes = [[letters(sentence.text) for sentence in side] for side in (sources, targets)]
    scale = sum(sizes[0]) / sum(sizes[1])
    return all(
        max(one, scale * other) <= RATIO * min(one, scale * other) + SLACK
        for one, other in zip(*sizes, strict=True)
    )


def masked_pair(source: Skeleton, target: Skeleton) -> tuple[str, str]:
    """Spans that both sides have become stand-ins. The others lose their markup."""
    if not source.hidden and not target.hidden:
        return normalize(source.text), normalize(target.text)
    source = source.unwrapped([hidden.slot == LAYOUT for hidden in source.hidden])
    if not can_name(source.text):
        source = source.unwrapped([int(name[1:]) > MOST for name in name_spans(source)])
    names: Names = name_spans(source)
    matched, order = match_spans(names, target)
    if len(order) < len(names):
        source = source.unwrapped([name not in order for name in names])
        kept = [name for name in names if name in order]
        names = name_spans(source)
        renamed = dict(zip(kept, names, strict=True))
        order = [renamed[name] for name in order]
    return mask(source, [*names]), mask(matched, order)
