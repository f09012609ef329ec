"""Beam search (§6.1) over many sentences at once. With a beam of one it is greedy search.

At each step a sentence keeps the `beam` most probable continuations of its hypotheses. Those that
end leave the beam. The sentence is done when none is left, or when `beam` have ended and no live
one is ahead of them. Nothing here depends on which other sentences are in the batch.

The native engine has a twin of it in native/search/, and tests hold the two equal.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.errors import NotFiniteError
from zhuyi.search.constrained import CONSTRAINED_CANDIDATES, Choice, ConstrainedBeam
from zhuyi.search.memory_bias import BIAS_CANDIDATES, BiasTracker
from zhuyi.search.requests import Hypothesis, SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.stepper import Ids, Stepper

Flags = NDArray[np.bool_]


def length_penalty(length: Any, alpha: float) -> Any:
    """Return the divisor of a hypothesis's score, from Wu et al. (2016) as in the paper."""
    return ((5 + length) / 6) ** alpha


class _Continuations(NamedTuple):
    """The hypotheses that one step chose. Each field is [sentence, beam], best first."""

    parents: Ids  # the row that it continues
    tokens: Ids
    log_probs: NDArray[np.float32]  # of those tokens
    scores: NDArray[np.float64]  # of the whole output so far: its log-probability, and any bonuses


@dataclass
class _Sentence:
    key: int
    constrained: ConstrainedBeam | None
    biased: bool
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


class BeamSearch:
    """Beam search over a batch, which sentences may join between any two steps."""

    def __init__(self, stepper: Stepper, special: SpecialTokens, options: SearchOptions) -> None:
        self.stepper, self.special, self.options = stepper, special, options
        self._blanks = frozenset(special.blanks)
        self._margin = options.margin
        self._sentences: list[_Sentence] = []
        self._state = np.zeros(0, _STATE)
        self._stepper_rows = 0
        self._bias: BiasTracker | None = None  # only while some sentence has a memory bias
        # A row for each live hypothesis, in order of sentence and then of probability:
        self._owners = np.zeros(0, np.intp)  # its sentence
        self._ranks = np.zeros(0, np.intp)  # its place in that sentence's beam
        self._tokens = np.zeros(0, np.int32)
        self._parents = np.zeros(0, np.int32)
        self._scores = np.zeros(0)
        self._history = np.zeros((0, 0, 2))  # [row, position]: the token and its log-probability
        self._silent: list[int] = []  # the rows that have written nothing visible yet
        self._openings: dict[int, int] = {}  # the token that a new row's first step must take

    def admit(self, requests: Mapping[int, SearchRequest]) -> None:
        """Add sentences to the batch. `step` returns each under its key when it is done."""
        self.stepper.admit([request.source for request in requests.values()])
        count, rows = len(requests), len(self._owners)
        new = np.arange(count, dtype=np.int32)
        state = [(-len(r.opening), r.max_length, -np.inf, -np.inf) for r in requests.values()]
        self._state = np.concatenate([self._state, np.array(state, _STATE)])
        self._owners = np.concatenate([self._owners, len(self._sentences) + new])
        self._ranks = np.concatenate([self._ranks, np.zeros_like(new)])
        self._tokens = np.concatenate([self._tokens, np.full_like(new, self.special.start)])
        self._parents = np.concatenate([self._parents, self._stepper_rows + new])
        self._scores = np.concatenate([self._scores, np.zeros(count)])
        self._resize_history(rows + count)
        self._silent += range(rows, rows + count)
        self._openings |= {i: t for i, r in enumerate(requests.values(), rows) for t in r.opening}
        self._blanks = self._blanks.union(self._openings.values())
        for key, request in requests.items():
            self._sentences.append(_Sentence(key, self._constrained(request), bool(request.biases)))
        if any(sentence.biased for sentence in self._sentences):
            self._bias = self._bias or BiasTracker(rows)
            self._bias.admit([request.biases for request in requests.values()])
        self._stepper_rows += count

    def _constrained(self, request: SearchRequest) -> ConstrainedBeam | None:
        if request.constraints is None:
            return None
        end, spelling = self.special.end, self.special.spelling
        return ConstrainedBeam(request.constraints, request.max_length, end, spelling)

    def step(self) -> list[tuple[int, list[Hypothesis]]]:
        """Add a token to every sentence, and return each finished one's key and hypotheses."""
        continuations = self._best_continuations()
        self._state["length"] += 1
        live = self._worth_keeping(continuations)
        live = self._without_ended(continuations, live)
        going = self._can_improve(continuations.scores, live)
        self._advance(continuations, live & going[:, None])
        return [] if going.all() else self._release(going)

    def _best_continuations(self) -> _Continuations:
        beam, sentences = self.options.beam, len(self._sentences)
        count = beam + 1 if self._silent else beam  # one to spare, for a forbidden end token
        if self._bias:
            count = max(count, BIAS_CANDIDATES)
        constrained = any(sentence.constrained for sentence in self._sentences)
        wanted = max(count, CONSTRAINED_CANDIDATES) if constrained else count
        tokens, log_probs = self.stepper.step(self._tokens, self._parents, wanted)
        self._stepper_rows = len(tokens)
        while self._openings:
            row, token = self._openings.popitem()
            tokens[row, 0], log_probs[row, 0], log_probs[row, 1:] = token, 0, -np.inf
        totals = self._scores[:, None] + log_probs
        if self._bias:
            first = np.s_[:, :BIAS_CANDIDATES]
            totals[first] += self._bias.bonuses(tokens[first], log_probs[first])
        if rows := self._silent:
            totals[rows] = np.where(tokens[rows] == self.special.end, -np.inf, totals[rows])

        # Sentences have unequal numbers of rows. In a grid with gaps, one sort serves them all.
        grid = np.full((sentences, beam, count), -np.inf)
        grid[self._owners, self._ranks] = totals[:, :count]
        row_at = np.zeros((sentences, beam), np.int32)
        row_at[self._owners, self._ranks] = np.arange(len(tokens))
        best = (-grid.reshape(sentences, -1)).argsort(kind="stable")[:, :beam]
        rank, choice = np.divmod(best, count)
        owner = np.arange(sentences)[:, None]
        parents = row_at[owner, rank]
        scores = grid[owner, rank, choice]
        if constrained:
            for index, chosen in self._constrained_choices(tokens, totals):
                scores[index] = -np.inf
                for place, (row, column, total) in enumerate(chosen):
                    parents[index, place], choice[index, place] = row, column
                    scores[index, place] = total
        return _Continuations(parents, tokens[parents, choice], log_probs[parents, choice], scores)

    def _constrained_choices(
        self, tokens: Ids, totals: NDArray[Any]
    ) -> Iterator[tuple[int, list[Choice]]]:
        """Yield the index of each sentence that has constraints, with the beam that it chooses."""
        bounds = self._owners.searchsorted(np.arange(len(self._sentences) + 1)).tolist()
        for owner, (first, end) in enumerate(pairwise(bounds)):
            if constrained := self._sentences[owner].constrained:
                own, places = (
                    np.s_[first:end, :CONSTRAINED_CANDIDATES],
                    self._ranks[first:end].tolist(),
                )
                chosen = constrained.choose(places, tokens[own], totals[own], self.options.beam)
                yield owner, [choice._replace(row=first + choice.row) for choice in chosen]

    def _worth_keeping(self, continuations: _Continuations) -> Flags:
        _, tokens, _, scores = continuations
        floor = np.maximum(scores[:, 0] - self._margin, self._state["hopeless"])
        first_alike = (tokens[:, :, None] == tokens[:, None, :]).argmax(axis=2)
        own_floor = np.take_along_axis(scores, first_alike, 1) - self.options.same_token_margin
        return scores > np.maximum(floor[:, None], own_floor)

    def _without_ended(self, continuations: _Continuations, live: Flags) -> Flags:
        """Finish the hypotheses that end or reach their cap, and return which are still live."""
        _, tokens, _, scores = continuations
        capped = self._state["length"] == self._state["cap"]
        ends = live & ((tokens == self.special.end) | capped[:, None])
        if not ends.any():
            return live
        for owner, rank in np.argwhere(ends).tolist():
            chosen: list[Any] = [column.item(owner, rank) for column in continuations]
            self._end(owner, *chosen)
        return live & ~ends & (scores > self._state["hopeless"][:, None])

    def _end(self, owner: int, parent: int, token: int, log_prob: float, total: float) -> None:
        options, sentence = self.options, self._sentences[owner]
        length, cap, hopeless, to_beat = self._state.item(owner)
        best, score = sentence.best, total / length_penalty(length, options.length_penalty)
        sentence.ended += 1
        if len(best) < options.n_best or score > best[-1].score:
            tokens, log_probs = self._history[parent, : length - 1].T.tolist()
            best.append(Hypothesis(score, [*map(int, tokens), token], [*log_probs, log_prob]))
            best.sort(key=lambda hypothesis: -hypothesis.score)
            del best[options.n_best :]
        if len(best) == options.n_best:
            # Log-probability only falls, so the most a live hypothesis can gain is from length.
            bound = best[-1].score * length_penalty(cap, options.length_penalty)
            if sentence.biased:  # but bonuses raise it
                bound = -np.inf
            to_beat = best[-1].score if sentence.ended >= options.beam else to_beat
            self._state[owner] = length, cap, max(hopeless, bound, total - self._margin), to_beat

    def _can_improve(self, scores: NDArray[np.float64], live: Flags) -> Flags:
        """Return for each sentence whether a live hypothesis is ahead of its finished ones."""
        penalty = length_penalty(self._state["length"], self.options.length_penalty)
        to_beat = self._state["to_beat"] * penalty
        return (live & (scores > to_beat[:, None])).any(axis=1)

    def _advance(self, continuations: _Continuations, live: Flags) -> None:
        """Make the live continuations the rows of the next step."""
        lengths = self._state["length"]
        if lengths[0] > self._history.shape[1]:  # the oldest sentence is the first
            self._resize_history(len(self._history))
        self._owners, self._ranks = live.nonzero()
        parents, tokens, log_probs, scores = continuations
        self._parents, self._tokens, self._scores = parents[live], tokens[live], scores[live]
        self._history = self._history[self._parents]
        rows, positions = np.arange(len(self._owners)), lengths[self._owners] - 1
        self._history[rows, positions, 0] = self._tokens
        self._history[rows, positions, 1] = log_probs[live]
        if self._bias:
            self._bias.advance(self._parents, self._tokens)
        if self._silent:
            was_silent = set(self._silent)
            written = zip(self._parents.tolist(), self._tokens.tolist(), strict=True)
            self._silent = [
                row
                for row, (parent, token) in enumerate(written)
                if parent in was_silent and token in self._blanks
            ]

    def _resize_history(self, rows: int) -> None:
        """Make room in the history for `rows`, and for 16 more tokens than the longest has."""
        longest = self._state["length"].max(initial=0)
        history = np.zeros((rows, longest + 16, 2))
        kept = self._history[:, :longest]
        history[: len(kept), : kept.shape[1]] = kept
        self._history = history

    def _release(self, going: Flags) -> list[tuple[int, list[Hypothesis]]]:
        flagged = list(zip(self._sentences, going.tolist(), strict=True))
        self._sentences = [sentence for sentence, goes in flagged if goes]
        self._state = self._state[going]
        self._owners = (going.cumsum() - 1)[self._owners]
        done = [sentence for sentence, goes in flagged if not goes]
        if not any(sentence.biased for sentence in self._sentences):
            self._bias = None
        if not all(sentence.best or sentence.constrained for sentence in done):
            raise NotFiniteError
        return [(sentence.key, sentence.best) for sentence in done]
