"""Beam search (§6.1) over many sentences at once. With a beam of one it is greedy search.

At each step a sentence keeps the `beam` most probable continuations of its hypotheses. Those that
end leave the beam. The sentence is done when none is left, or when `beam` have ended and no live
one is ahead of them. Nothing here depends on which other sentences are in the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from zhuyi.decoding.stepper import NOT_FINITE, Stepper
from zhuyi.errors import require
from zhuyi.options import check_range, check_types

Key = TypeVar("Key")

MAX_BEAM = 256
EXTRA_LENGTH = 50  # an output is at most this many tokens longer than its source
PRUNING_MARGIN = 1.5  # nats; docs/benchmarks.md gives what it costs


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 4
    n_best: int = 1
    length_penalty: float = 0.6
    exact: bool = False

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 1, MAX_BEAM, "beam", "n_best")
        check_range(self, 0, 10, "length_penalty")
        require(
            self.n_best <= self.beam,
            f"A beam of {self.beam} cannot give the {self.n_best} best. Widen the beam.",
        )


class SpecialTokens(NamedTuple):
    start: int
    end: int
    blanks: Sequence[int] = ()  # an output of these alone may not end


class Request(NamedTuple, Generic[Key]):
    key: Key
    source: Sequence[int]
    max_length: int  # output tokens, counting the end token


class Hypothesis(NamedTuple):
    score: float  # the sum of log_probs, divided by the length penalty
    tokens: list[int]  # the last is the end token, unless the length cap cut it off
    log_probs: list[float]


def length_penalty(length: Any, alpha: float) -> Any:
    """Wu et al. (2016), which the paper follows."""
    return ((5 + length) / 6) ** alpha


@dataclass
class _Sentence(Generic[Key]):
    key: Key
    ended: int = 0
    best: list[Hypothesis] = field(default_factory=list)


# What is kept for each sentence. One record array, so that sentences come and go in one move.
_STATE = np.dtype(
    [
        ("length", np.intp),  # of its live hypotheses
        ("cap", np.intp),
        ("hopeless", np.float64),  # a live hypothesis at or below this can never be among the best
        ("to_beat", np.float64),  # the n-th best score, once `beam` hypotheses have ended
    ]
)


class BeamSearch(Generic[Key]):
    """Sentences may be admitted between any two steps."""

    def __init__(self, stepper: Stepper, special: SpecialTokens, options: SearchOptions) -> None:
        self.stepper, self.special, self.options = stepper, special, options
        self._blanks = frozenset(special.blanks)
        # Pruning compares plain log-probabilities, which a strong length penalty would overturn.
        prunes = not options.exact and options.n_best == 1 and options.length_penalty <= 1
        self._margin = PRUNING_MARGIN if prunes else np.inf
        self._sentences: list[_Sentence[Key]] = []
        self._state = np.zeros(0, _STATE)
        self._stepper_rows = 0
        # For each live hypothesis, in order of sentence and then of probability:
        self._owners = np.zeros(0, np.intp)
        self._ranks = np.zeros(0, np.intp)
        self._tokens = np.zeros(0, np.int32)
        self._parents = np.zeros(0, np.int32)
        self._scores = np.zeros(0)
        self._history = np.zeros((0, 0, 2))  # [row, position]: the token, and the score up to it
        self._silent: list[int] = []  # the rows that have written nothing visible yet

    def admit(self, requests: Sequence[Request[Key]]) -> None:
        self.stepper.admit([request.source for request in requests])
        count, rows = len(requests), len(self._owners)
        new = np.arange(count, dtype=np.int32)
        state = np.array([(0, r.max_length, -np.inf, -np.inf) for r in requests], _STATE)
        self._state = np.concatenate([self._state, state])
        self._owners = np.concatenate([self._owners, len(self._sentences) + new])
        self._ranks = np.concatenate([self._ranks, 0 * new])
        self._tokens = np.concatenate([self._tokens, 0 * new + self.special.start])
        self._parents = np.concatenate([self._parents, self._stepper_rows + new])
        self._scores = np.concatenate([self._scores, np.zeros(count)])
        self._resize_history(rows + count)
        self._silent += range(rows, rows + count)
        self._sentences += [_Sentence(request.key) for request in requests]
        self._stepper_rows += count

    def _resize_history(self, rows: int) -> None:
        """Room for `rows`, and for the next 16 tokens of the longest."""
        longest = self._state["length"].max()
        history = np.zeros((rows, longest + 16, 2))
        kept = self._history[:, :longest]
        history[: len(kept), : kept.shape[1]] = kept
        self._history = history

    def step(self) -> list[tuple[Key, list[Hypothesis]]]:
        """Add one token to every sentence. Returns those that are done, each with its best."""
        lengths = self._state["length"]
        if lengths[0] == self._history.shape[1]:  # the oldest sentence is the first
            self._resize_history(len(self._history))
        parents, tokens, scores = self._best_continuations()  # each [sentence, beam]
        lengths += 1

        live = scores > np.maximum(scores[:, 0] - self._margin, self._state["hopeless"])[:, None]
        ends = live & ((tokens == self.special.end) | (lengths == self._state["cap"])[:, None])
        if ends.any():
            ending = ends.nonzero()[0], parents[ends], tokens[ends], scores[ends]
            for hypothesis in zip(*(column.tolist() for column in ending), strict=True):
                self._end(*hypothesis)
            live &= ~ends & (scores > self._state["hopeless"][:, None])
        to_beat = self._state["to_beat"] * length_penalty(lengths, self.options.length_penalty)
        going = (live & (scores > to_beat[:, None])).any(axis=1)
        live &= going[:, None]

        self._owners, self._ranks = live.nonzero()
        self._parents, self._tokens, self._scores = parents[live], tokens[live], scores[live]
        self._history = self._history[self._parents]
        written = np.arange(len(self._owners)), lengths[self._owners] - 1
        self._history[:, :, 0][written] = self._tokens
        self._history[:, :, 1][written] = self._scores
        if self._silent:
            silent, rows = (
                set(self._silent),
                zip(self._parents.tolist(), self._tokens.tolist(), strict=True),
            )
            self._silent = [i for i, (p, t) in enumerate(rows) if p in silent and t in self._blanks]
        return [] if going.all() else self._release(going)

    def _best_continuations(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        beam, sentences = self.options.beam, len(self._sentences)
        count = beam + 1 if self._silent else beam  # one to spare, for a forbidden end token
        tokens, log_probs = self.stepper.step(self._tokens, self._parents, count)
        self._stepper_rows = len(tokens)
        totals = self._scores[:, None] + log_probs
        if self._silent:
            rows = self._silent
            totals[rows] = np.where(tokens[rows] == self.special.end, -np.inf, totals[rows])

        grid = np.full((sentences, beam, count), -np.inf)
        grid[self._owners, self._ranks] = totals
        row_at = np.zeros((sentences, beam), np.int32)
        row_at[self._owners, self._ranks] = np.arange(len(tokens))
        best = (-grid.reshape(sentences, -1)).argsort(kind="stable")[:, :beam]
        owner, (rank, choice) = np.arange(sentences)[:, None], np.divmod(best, count)
        parents = row_at[owner, rank]
        return parents, tokens[parents, choice], grid[owner, rank, choice]

    def _end(self, owner: int, parent: int, token: int, total: float) -> None:
        options, sentence = self.options, self._sentences[owner]
        length, cap, hopeless, to_beat = self._state.item(owner)
        best, score = sentence.best, total / length_penalty(length, options.length_penalty)
        sentence.ended += 1
        if len(best) < options.n_best or score > best[-1].score:
            tokens, totals = self._history[parent, : length - 1].T.tolist()
            log_probs = [after - before for before, after in pairwise([0.0, *totals, total])]
            best.append(Hypothesis(score, [*map(int, tokens), token], log_probs))
            best.sort(key=lambda hypothesis: -hypothesis.score)
            del best[options.n_best :]
        if len(best) == options.n_best:
            # Log-probability only falls, so the most a live hypothesis can gain is from length.
            bound = best[-1].score * length_penalty(cap, options.length_penalty)
            to_beat = best[-1].score if sentence.ended >= options.beam else to_beat
            self._state[owner] = length, cap, max(hopeless, bound, total - self._margin), to_beat

    def _release(self, going: NDArray[np.bool_]) -> list[tuple[Key, list[Hypothesis]]]:
        flagged = list(zip(self._sentences, going.tolist(), strict=True))
        self._sentences = [sentence for sentence, goes in flagged if goes]
        self._state = self._state[going]
        self._owners = (going.cumsum() - 1)[self._owners]
        done = [(s.key, s.best) for s, goes in flagged if not goes]
        require(all(best for _, best in done), NOT_FINITE)
        return done
