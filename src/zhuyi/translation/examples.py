"""A pair of texts becomes training examples, masked just as a text to translate is."""

from collections.abc import Collection

from zhuyi.corpus.cleaning import letters
from zhuyi.text.coded import LAYOUT, CodedText
from zhuyi.text.masking.matching import match_codes
from zhuyi.text.masking.stand_ins import MOST, Names, can_name, mask, name_codes
from zhuyi.text.masking.words import for_model
from zhuyi.text.sentences import normalize
from zhuyi.translation.reading import coded, sentences

# Two sentences are taken for each other's translation if their share of the paragraph's letters
# is alike: within this factor, and so many letters.
RATIO, SLACK = 1.6, 15


def examples_of(
    source: str, target: str, first: str, second: str, rules_off: Collection[str] = ()
) -> list[tuple[str, str]]:
    """Return a pair, in the languages `first` and `second`, as sentences if its sides agree."""
    whole = for_model(coded(source, rules_off)), for_model(coded(target, rules_off))
    sources, targets = (
        [body for _, body, _ in sentences(side, language, rules_off) if body.text]
        for side, language in zip(whole, (first, second), strict=True)
    )
    if sources and sizes_agree(sources, targets):
        return [*map(masked_pair, sources, targets)]
    pair = masked_pair(*whole)
    return [pair if all(pair) else (source, target)]


def sizes_agree(sources: list[CodedText], targets: list[CodedText]) -> bool:
    """Tell whether two sides have as many sentences, of like lengths."""
    if len(sources) != len(targets) or len(sources) == 1:
        return len(sources) == len(targets)
    sizes = [[letters(sentence.text) for sentence in side] for side in (sources, targets)]
    scale = sum(sizes[0]) / sum(sizes[1])
    return all(
        max(one, scale * other) <= RATIO * min(one, scale * other) + SLACK
        for one, other in zip(*sizes, strict=True)
    )


def masked_pair(source: CodedText, target: CodedText) -> tuple[str, str]:
    """Return both sides with stand-ins for the codes that they share. Others lose their markup."""
    if not source.codes and not target.codes:
        return normalize(source.text), normalize(target.text)
    source = source.unwrapped([code.marker == LAYOUT for code in source.codes])
    if not can_name(source.text):
        source = source.unwrapped([int(name[1:]) > MOST for name in name_codes(source)])
    names: Names = name_codes(source)
    matched, order = match_codes(names, target)
    if len(order) < len(names):
        source = source.unwrapped([name not in order for name in names])
        kept = [name for name in names if name in order]
        names = name_codes(source)
        renamed = dict(zip(kept, names, strict=True))
        order = [renamed[name] for name in order]
    return mask(source, [*names]), mask(matched, order)
