"""Batches of about equal token counts (§5.1), in an order that follows from the seed and step."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zhuyi.corpus.tokens import TokenStore


class Batch(NamedTuple):
    source: Tensor  # [batch, source]
    source_mask: Tensor
    target: Tensor  # [batch, target]: the decoder's input, which begins with the start token
    target_mask: Tensor
    labels: Tensor  # [tokens]: what follows each of the positions in target_mask


class Batches:
    """An update is several micro-batches, each of sentences of like length."""

    def __init__(
        self,
        store: TokenStore,
        batch_tokens: int,
        micro_batch_tokens: int,
        seed: int,
        start: int,
        device: torch.device,
    ) -> None:
        self._store, self._seed, self._start, self._device = store, seed, start, device
        self._accumulate = math.ceil(batch_tokens / micro_batch_tokens)
        # Shuffling only swaps pairs of equal lengths, so every epoch is cut at the same places.
        self._cuts = self._find_cuts(batch_tokens / self._accumulate)
        self.steps_per_epoch = math.ceil((len(self._cuts) + 1) / self._accumulate)
        self._epoch = -1
        self._plan: list[NDArray[np.int64]] = []

    def _by_length(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return rows[
            np.lexsort((self._store.source.lengths[rows], self._store.target.lengths[rows]))
        ]

    def _find_cuts(self, limit: float) -> list[int]:
        """No side of a micro-batch, with its padding, passes `limit` unless one sentence does."""
        lengths = np.maximum(self._store.source.lengths, self._store.target.lengths)
        cuts, first, longest = [], 0, 0
        for i, length in enumerate(lengths[self._by_length(np.arange(len(lengths)))].tolist()):
            longest = max(longest, length)
            if i > first and (i - first + 1) * longest > limit:
                cuts.append(i)
                first, longest = i, length
        return cuts

    def update(self, step: int) -> list[Batch]:
        """The micro-batches of a step, counted from 0."""
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            rows = self._by_length(random.permutation(len(self._store.source.lengths)))
            groups = np.split(rows, self._cuts)
            self._epoch, self._plan = epoch, [groups[i] for i in random.permutation(len(groups))]
        # Spread evenly, so that an epoch does not end on a tiny update.
        first, last = (i * len(self._plan) // self.steps_per_epoch for i in (index, index + 1))
        return [self._collate(rows) for rows in self._plan[first:last]]

    def __iter__(self) -> Iterator[Batch]:
        """One epoch."""
        for step in range(self.steps_per_epoch):
            yield from self.update(step)

    def _collate(self, rows: NDArray[np.int64]) -> Batch:
        source, source_mask = self._store.source.padded(rows)
        labels, target_mask = self._store.target.padded(rows)
        target = np.insert(labels[:, :-1], 0, self._start, axis=1)  # shifted right
        arrays = source, source_mask, target, target_mask, labels[target_mask]
        return Batch(*(torch.from_numpy(array).to(self._device) for array in arrays))
