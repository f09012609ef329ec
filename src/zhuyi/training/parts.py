"""A corpus is divided into a part for training, which may be weighted, and one for validation."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from zhuyi.base.checks import check_value
from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.spool import Spool
from zhuyi.errors import require
from zhuyi.training.recipes.recipe import Recipe

MAX_WEIGHT = 100  # times the least


@dataclass(frozen=True)
class Part:
    """The pairs of `text`, each as many times as `chosen` says."""

    text: Spool
    chosen: NDArray[np.bool_] | NDArray[np.uint8]
    swapped: bool = False  # each pair's target is read as its source

    @classmethod
    def whole(cls, text: Spool) -> "Part":
        return cls(text, np.ones(text.count, bool))

    @property
    def key(self) -> tuple[str, ...]:
        key = self.text.digest, hashlib.sha256(self.chosen.data).hexdigest()
        return (*key, "swapped") if self.swapped else key

    def pairs(self) -> Iterator[Pair]:
        copies = self.chosen[self.chosen > 0].tolist()
        for pair, count in zip(self.text.pairs(self.chosen), copies, strict=True):
            turned = Pair(pair.target, pair.source, pair.file, pair.line) if self.swapped else pair
            yield from repeat(turned, count)

    def weighted(self, weights: Sequence[float], seed: int) -> "Part":
        """Return the part with each corpus's pairs repeated. Weight 2.5 is 2 or 3 times, by lot."""
        lots = np.random.default_rng(seed).random(self.text.count)
        copies = (np.repeat(weights, self.text.counts) + lots).astype(np.uint8)
        return replace(self, chosen=copies * (self.chosen > 0))

    def sample(self, count: int) -> Iterator[Pair]:
        rows, chosen = np.flatnonzero(self.chosen), np.zeros_like(self.chosen)
        chosen[np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)] = True
        return replace(self, chosen=chosen).pairs()


def checked_weights(weights: str | Sequence[float] | None, corpora: int) -> list[float]:
    """Return the corpora's weights, scaled so that the least is 1, or [] if all count alike."""
    if weights is None:
        return []
    example = f"one number above zero for each corpus ({corpora} here), as in --weights 3,1"
    try:
        given = [*map(float, weights.split(","))] if isinstance(weights, str) else [*weights]
    except (TypeError, ValueError):
        given = []
    given = [check_value("weights", weight, float) for weight in given]
    require(len(given) == corpora and min(given) > 0, f"The weights must be {example}.")
    scaled = [round(weight / min(given), 6) for weight in given]
    require(max(scaled) <= MAX_WEIGHT, f"No weight may be over {MAX_WEIGHT} times another.")
    return scaled if max(scaled) > 1 else []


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
