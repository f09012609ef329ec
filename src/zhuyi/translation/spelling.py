"""A hypothesis's tokens are spelled out as text, with a warning for what cannot be."""

from collections.abc import Sequence

from zhuyi.subwords.tokenizer import UNKNOWN, Tokenizer
from zhuyi.text.sentences import normalize
from zhuyi.translation.results import Warnings, warning


def spell(
    tokenizer: Tokenizer, source: str, ids: Sequence[int], tokens: Sequence[int]
) -> tuple[str, Warnings]:
    """Return the text of `tokens`, which translate `source`, whose tokens are `ids`."""
    warnings: Warnings = {}
    if tokens[-1] == tokenizer.config.end:
        tokens = tokens[:-1]
    else:
        warnings |= warning("length_cap")
    text = tokenizer.target.decode(tokens)
    unknown = tokenizer.source.unknown_spans(source, ids)
    if UNKNOWN in text:
        # A model copies the unknown token, so in equal numbers each stands for the source's.
        first, *rest = text.split(UNKNOWN)
        if len(rest) == len(unknown) == tokens.count(tokenizer.target.unknown):
            text = first + "".join(span + after for span, after in zip(unknown, rest, strict=True))
        else:
            text = text.replace(UNKNOWN, "")
            warnings |= warning("unknown_output")
    text = normalize(text)
    if not text:
        text = source
        warnings |= warning("untranslated")
    strange = dict.fromkeys(unknown + tokenizer.source.flattened(source))
    if lost := [span for span in strange if span not in text]:
        warnings |= warning("unknown_source", repr(" ".join(lost)))
    return text, warnings
