"""A corpus as token ids."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.corpus.cleaning import TOO_LONG, Report
from zhuyi.corpus.readers import Pair
from zhuyi.text.tokenizer import Tokenizer


class Sentences:
    """Sentences of one language, end to end in one array."""

    def __init__(self, ids: Sequence[int], lengths: Sequence[int]) -> None:
        self.ids, self.lengths = np.asarray(ids, np.int32), np.asarray(lengths, np.int64)
        self.starts = self.lengths.cumsum() - self.lengths

    def padded(self, rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The ids of those sentences, [rows, longest], and a mask that is false at padding."""
        positions = np.arange(self.lengths[rows].max())
        mask = positions < self.lengths[rows, None]
        return np.where(mask, self.ids[(self.starts[rows, None] + positions) * mask], 0).astype(
            np.int64
        ), mask


class TokenStore(NamedTuple):
    source: Sentences
    target: Sentences


def tokenize(
    pairs: Iterable[Pair], tokenizer: Tokenizer, prefix: list[int], max_length: int, report: Report
) -> TokenStore:
    sides = [(array("i"), array("i")) for _ in range(2)]
    for pair in pairs:
        encoded = tokenizer.encode_source(pair.source, prefix), tokenizer.encode_target(pair.target)
        if max(map(len, encoded)) > max_length:
            report.skip(pair, TOO_LONG)
            continue
        if tokenizer.source.unknown in encoded[0] or tokenizer.target.unknown in encoded[1]:
            report.unspelled.append(pair)
        for (ids, lengths), sentence in zip(sides, encoded, strict=True):
            ids.extend(sentence)
            lengths.append(len(sentence))
    report.require_pairs()
    return TokenStore(*(Sentences(*side) for side in sides))
