"""A corpus is divided into a part for training and a part for validation."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.spool import Spool
from zhuyi.errors import require
from zhuyi.training.recipes.recipe import Recipe


@dataclass(frozen=True)
class Part:
    """The pairs of `text` for which `chosen` is true."""

    text: Spool
    chosen: NDArray[np.bool_]
    swapped: bool = False  # each pair's target is read as its source

    @classmethod
    def whole(cls, text: Spool) -> "Part":
        return cls(text, np.ones(text.count, bool))

    @property
    def key(self) -> tuple[str, ...]:
        key = self.text.digest, hashlib.sha256(self.chosen.data).hexdigest()
        return (*key, "swapped") if self.swapped else key

    def pairs(self) -> Iterator[Pair]:
        for pair in self.text.pairs(self.chosen):
            yield Pair(pair.target, pair.source, pair.file, pair.line) if self.swapped else pair

    def sample(self, count: int) -> Iterator[Pair]:
        rows, chosen = np.flatnonzero(self.chosen), np.zeros_like(self.chosen)
        chosen[np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)] = True
        return replace(self, chosen=chosen).pairs()


def hold_out(text: Spool, recipe: Recipe) -> tuple[Part, Part]:
    """Split a corpus into a training part and a validation part of at most a twentieth.

    All translations of one source stay together, so that no source is in both parts.
    """
    hashes = text.source_hashes()
    sources = np.unique(hashes)
    require(len(sources) > 1, "One sentence is too few to train and validate on. Add more pairs.")
    count = max(1, round(min(1 / 20, recipe.held_out_pairs / text.count) * len(sources)))
    held = np.isin(hashes, np.random.default_rng(recipe.seed).choice(sources, count, replace=False))
    return Part(text, ~held), Part(text, held)
