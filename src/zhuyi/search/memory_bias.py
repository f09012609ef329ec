"""Memory bias is a bonus for the wording of a translation memory's near matches.

A token that a match has earns the match's weight, and as much again for each of the three tokens
before it that agree too (Zhang et al., 2018).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zhuyi.search.requests import MemoryBias
from zhuyi.search.stepper import Ids

BIAS_CANDIDATES = 12  # for each hypothesis; a less likely token would not win with its bonus
LONGEST = 4
# Nats behind the model's own choice. A token further off earns nothing, or a close match would
# talk the model out of the very word that differs, such as "not".
PLAUSIBLE = 4.0
NOTHING = -1


class BiasTracker:
    """Tracks how well each hypothesis (a row) agrees with each token of its matches (a column)."""

    def __init__(self, rows: int) -> None:
        self._tokens = np.full((rows, 1), NOTHING, np.int32)
        self._weights = np.zeros((rows, 1), np.float32)
        self._agreeing = np.zeros((rows, 1), np.int8)  # tokens just written that precede the place

    def admit(self, sentences: Sequence[Sequence[MemoryBias]]) -> None:
        sizes = [sum(len(text.tokens) + 1 for text in texts) for texts in sentences]
        in_use = np.flatnonzero((self._tokens != NOTHING).any(axis=0))
        old, width = len(self._tokens), in_use[-1] + 1 if len(in_use) else 0
        shape = old + len(sentences), max(1, width, *sizes)
        tokens, weights = np.full(shape, NOTHING, np.int32), np.zeros(shape, np.float32)
        agreeing = np.zeros(shape, np.int8)
        tokens[:old, :width] = self._tokens[:, :width]
        weights[:old, :width] = self._weights[:, :width]
        agreeing[:old, :width] = self._agreeing[:, :width]
        for row, texts in enumerate(sentences, old):
            start = 0
            for text in texts:
                end = start + len(text.tokens)
                tokens[row, start:end], weights[row, start:end] = text.tokens, text.weight
                start = end + 1
        self._tokens, self._weights, self._agreeing = tokens, weights, agreeing

    def bonuses(self, candidates: Ids, log_probs: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return each candidate's bonus. All three arrays are [row, candidate], best first."""
        rows, columns, places = (candidates[:, :, None] == self._tokens[:, None, :]).nonzero()
        earned = self._weights[rows, places] * (1 + self._agreeing[rows, places])
        bonuses = np.zeros(candidates.shape, np.float32)
        np.maximum.at(bonuses, (rows, columns), earned)
        return np.where(log_probs > log_probs[:, :1] - PLAUSIBLE, bonuses, 0)

    def advance(self, parents: Ids, tokens: Ids) -> None:
        self._tokens, self._weights = self._tokens[parents], self._weights[parents]
        agreed = np.where(self._tokens == tokens[:, None], self._agreeing[parents] + 1, 0)
        self._weights[agreed > 1] = 0  # or it would pay to say a phrase twice
        self._agreeing = np.zeros_like(agreed)
        self._agreeing[:, 1:] = np.minimum(agreed[:, :-1], LONGEST - 1)
