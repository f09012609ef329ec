"""A corpus as token ids, in files that are mapped into memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, compress, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zhuyi.base.files import replacing
from zhuyi.corpus.pairs import Pair
from zhuyi.subwords.tokenizer import Tokenizer

Ids = NDArray[np.int32]
Rows = NDArray[np.int64]

Tags = tuple[Sequence[int], Sequence[int]]  # the ids before each source, and before each target
FILES = "source.ids", "source.lengths", "target.ids", "target.lengths"  # of int32
BLOCK = 10_000  # pairs that are tokenised at a time


class Sentences:
    """Sentences of one language, end to end in one array."""

    def __init__(self, ids: ArrayLike, lengths: ArrayLike) -> None:
        self.ids, self.lengths = np.asarray(ids, np.int32), np.asarray(lengths, np.int32)
        self.starts = self.lengths.cumsum(dtype=np.int64) - self.lengths

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, rows: Rows) -> "Sentences":
        lengths = self.lengths[rows]
        shifts = self.starts[rows] - (lengths.cumsum() - lengths)
        return Sentences(self.ids[shifts.repeat(lengths) + np.arange(lengths.sum())], lengths)

    def positions(self) -> Rows:
        """Return each token's position in its sentence."""
        return np.arange(len(self.ids)) - self.starts.repeat(self.lengths)

    def padded(self) -> tuple[Rows, NDArray[np.bool_]]:
        """Return the ids as [sentences, longest], and a mask that is false at padding."""
        mask = np.arange(self.lengths.max()) < self.lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = self.ids
        return ids, mask

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        return cls(np.fromiter(chain(*sentences), np.int32), [*map(len, sentences)])

    def containing(self, token: int) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(self.ids == token, self.starts)


class TokenStore(NamedTuple):
    source: Sentences
    target: Sentences

    @classmethod
    def open(cls, folder: Path) -> "TokenStore":
        arrays = [np.memmap(folder / name, np.int32, "r") for name in FILES]
        return cls(Sentences(*arrays[:2]), Sentences(*arrays[2:]))


def tokenize(
    pairs: Sequence[Pair], tokenizer: Tokenizer, tags: Tags = ((), ()), threads: int = 1
) -> TokenStore:
    sources = tokenizer.encode_sources([pair.source for pair in pairs], tags[0], threads)
    targets = tokenizer.encode_targets([pair.target for pair in pairs], threads, tags[1])
    return TokenStore(Sentences.of(sources), Sentences.of(targets))


def _blocks(parts: Iterable[tuple[Iterable[Pair], Tags]]) -> Iterator[tuple[list[Pair], Tags]]:
    for pairs, tags in parts:
        stream = iter(pairs)
        while block := list(islice(stream, BLOCK)):
            yield block, tags


def write_tokens(
    folder: Path, parts: Iterable[tuple[Iterable[Pair], Tags]], tokenizer: Tokenizer, threads: int
) -> tuple[int, Pair | None]:
    """Write a token store. Return how many pairs have an unknown token, and the first."""
    count, first = 0, None
    with ExitStack() as stack:
        files = [stack.enter_context(replacing(folder / name)) for name in FILES]
        for block, tags in _blocks(parts):
            source, target = tokenize(block, tokenizer, tags, threads)
            arrays = source.ids, source.lengths, target.ids, target.lengths
            for file, array in zip(files, arrays, strict=True):
                file.write(array.data)
            unspelled = source.containing(tokenizer.source.unknown)
            unspelled |= target.containing(tokenizer.target.unknown)
            # The sentences of one pair share its place.
            if places := {(p.file, p.line): p for p in compress(block, unspelled) if p.file}:
                count, first = count + len(places), first or next(iter(places.values()))
    return count, first
