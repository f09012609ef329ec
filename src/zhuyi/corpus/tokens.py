"""A corpus as token ids."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.corpus.pairs import Pair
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
        ids = self.ids[(self.starts[rows, None] + positions) * mask]
        return (ids * mask).astype(np.int64), mask

    def containing(self, token: int) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(self.ids == token, self.starts)


class TokenStore(NamedTuple):
    source: Sentences
    target: Sentences


def tokenize(pairs: Iterable[Pair], tokenizer: Tokenizer, prefix: Sequence[int] = ()) -> TokenStore:
    sides = [(array("i"), array("i")) for _ in range(2)]
    for pair in pairs:
        encoded = tokenizer.encode_source(pair.source, prefix), tokenizer.encode_target(pair.target)
        for (ids, lengths), sentence in zip(sides, encoded, strict=True):
            ids.extend(sentence)
            lengths.append(len(sentence))
    return TokenStore(*(Sentences(*side) for side in sides))
