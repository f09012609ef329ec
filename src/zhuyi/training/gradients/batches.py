"""Batches of about equal token counts (§5.1), in an order that follows from the seed and step."""

import math
from typing import NamedTuple

import numpy as np

from zhuyi.corpus.tokens import Rows, Sentences, TokenStore


class Batch(NamedTuple):
    source: Sentences
    target: Sentences  # the decoder's input: the start token, then all labels but the last
    labels: Sentences

    @classmethod
    def of(cls, pairs: TokenStore, start: int) -> "Batch":
        shifted = np.roll(pairs.target.ids, 1)
        shifted[pairs.target.starts] = start
        return cls(pairs.source, Sentences(shifted, pairs.target.lengths), pairs.target)

    @property
    def pairs(self) -> int:
        return len(self.source)

    @property
    def tokens(self) -> int:
        return len(self.labels.ids)

    def take(self, rows: Rows) -> "Batch":
        return Batch(*(side.take(rows) for side in self))

    def blanked(
        self, rate: float, unknown: tuple[int, int], random: np.random.Generator
    ) -> "Batch":
        """Return the batch after token dropout: some inputs are unknown, and the labels stay."""
        source, target = (
            Sentences(np.where(random.random(len(s.ids)) < rate, blank, s.ids), s.lengths)
            for s, blank in zip(self[:2], unknown, strict=True)
        )
        return Batch(source, target, self.labels)

    def share(self, index: int, count: int) -> "Batch":
        """Return one of `count` parts that are about equal work. It may be empty."""
        if count == 1:
            return self
        by_length = np.argsort(-self.source.lengths - self.labels.lengths, kind="stable")
        turn = np.arange(self.pairs) % (2 * count)  # there and back, so that no part is favoured
        return self.take(by_length[np.minimum(turn, 2 * count - 1 - turn) == index])

    def packed_parts(self, limit: int) -> list["Batch"]:
        """Return the batch split into micro-batches of at most about `limit` tokens."""
        count = min(self.pairs, math.ceil(max(self.tokens, len(self.source.ids)) / limit))
        return [self.share(i, count) for i in range(count)]

    def padded_parts(self, limit: int) -> list["Batch"]:
        """Return micro-batches of similar lengths, each within `limit` tokens once padded."""
        lengths = np.maximum(self.source.lengths, self.labels.lengths)
        rows, parts = np.argsort(-lengths, kind="stable"), []
        while len(rows):
            count = max(1, limit // lengths[rows[0]])
            parts.append(self.take(rows[:count]))
            rows = rows[count:]
        return parts


class Batches:
    """The pairs of each training step, which do not depend on the number of processes."""

    def __init__(self, store: TokenStore, batch_tokens: int, seed: int, by_length: bool) -> None:
        """`by_length` puts pairs of like length together, for a step that has to pad."""
        self._store, self._seed, self._by_length = store, seed, by_length
        steps = round(len(store.target.ids) / batch_tokens)
        self.steps_per_epoch = min(max(1, steps), len(store.target))
        self._epoch = -1

    def pairs(self, step: int) -> TokenStore:
        """Return the pairs of a step. Steps count from 0."""
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._plan(epoch)
        batch = self._order[index]
        rows = self._rows[self._cuts[batch] : self._cuts[batch + 1]]
        return TokenStore(*(side.take(rows) for side in self._store))

    def _plan(self, epoch: int) -> None:
        (source, target), steps = self._store, self.steps_per_epoch
        random = np.random.default_rng([self._seed, epoch])
        rows = random.permutation(len(target))
        if self._by_length:
            rows = rows[np.maximum(source.lengths, target.lengths)[rows].argsort(kind="stable")]
        ends, place = target.lengths[rows].cumsum(dtype=np.int64), np.arange(steps + 1)
        cuts = ends.searchsorted(place * ends[-1] / steps, side="right")
        # Each batch keeps at least one pair, however long its neighbours' are.
        cuts = np.maximum.accumulate(np.minimum(cuts - place, len(rows) - steps)) + place
        self._epoch, self._rows, self._cuts = epoch, rows, cuts
        self._order = random.permutation(steps)
