"""Constrained search makes a translation contain given phrases.

The likeliest hypotheses are those that put off what is required. So the beam is shared out among
banks, which group hypotheses by how much of it they have written (Post and Vilar, 2018).
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.search.requests import Constraints
from zhuyi.search.stepper import Ids

CONSTRAINED_CANDIDATES = 48  # for each hypothesis; a required token must be among them at some step
ORDINARY = 4  # candidates of a hypothesis that are kept though they add to no required phrase


class _Progress(NamedTuple):
    counts: tuple[int, ...]  # how often each phrase has been written
    tail: bytes  # the end of the output, as far as it may be the beginning of a phrase
    done: int  # bytes of the required phrases that are written


class _Path(NamedTuple):
    progress: _Progress
    tokens: tuple[int, ...]


class Choice(NamedTuple):
    row: int
    column: int
    total: float


class ConstrainedBeam:
    """Chooses one sentence's next hypotheses, and tracks how far each meets the constraints."""

    def __init__(
        self, constraints: Constraints, cap: int, end: int, spelling: Callable[[int], bytes]
    ) -> None:
        self._constraints, self._cap, self._end, self._spelling = constraints, cap, end, spelling
        self._texts = [phrase.text.encode() for phrase in constraints.phrases]
        self._beginnings = {text[:size] for text in self._texts for size in range(len(text))}
        self._first_bytes = frozenset(text[0] for text in self._texts)
        phrases = zip(self._texts, constraints.phrases, strict=True)
        self._required = [(i, text, p.least) for i, (text, p) in enumerate(phrases) if p.least]
        self._required_bytes = frozenset(b"".join(text for _, text, _ in self._required))
        self._goal = sum(len(text) * least for _, text, least in self._required)
        self._moves: dict[_Progress, dict[int, _Progress | None]] = defaultdict(dict)
        self._paths = [_Path(_Progress((0,) * len(self._texts), b"", 0), ())]

    def choose(
        self, places: Sequence[int], tokens: Ids, totals: NDArray[np.float64], beam: int
    ) -> list[Choice]:
        """Return the next beam from the rows' candidates. Row i was last choice `places[i]`."""
        paths = [self._paths[place] for place in places]
        banks: dict[int, list[tuple[Choice, _Progress]]] = defaultdict(list)
        for row, path in enumerate(paths):
            moves, forbidden = self._moves[path.progress], self._forbidden(path)
            last = len(path.tokens) + 1 == self._cap
            candidates, scores, ordinary = tokens[row].tolist(), totals[row], 0
            done = path.progress.done
            for i, token in enumerate(candidates):
                if ordinary == ORDINARY:  # only a token that brings it closer is still of use
                    if done == self._goal:
                        break
                    if self._required_bytes.isdisjoint(self._spelling(token)):
                        continue
                if token not in moves:
                    moves[token] = self._after(path.progress, token)
                progress = moves[token]
                if progress is None or (progress.done <= done and ordinary == ORDINARY):
                    continue
                choice = Choice(row, i, scores.item(i))
                if token in forbidden or choice.total == -np.inf:
                    continue
                ordinary += progress.done <= done
                if not last or progress.done == self._goal:
                    banks[progress.done].append((choice, progress))
        chosen = _interleave_banks(banks)[:beam]
        self._paths = [
            _Path(p, (*paths[c.row].tokens, tokens.item(c.row, c.column))) for c, p in chosen
        ]
        return [choice for choice, _ in chosen]

    def _forbidden(self, path: _Path) -> set[int]:
        tokens, most = path.tokens, self._constraints.max_repeats
        finished = path.progress.done == self._goal and len(tokens) >= self._constraints.min_length
        forbidden = set() if finished else {self._end}
        if most is not None:
            pairs = zip(pairwise(tokens), tokens[2:], strict=False)
            followers = [token for pair, token in pairs if pair == tokens[-2:]]
            forbidden.update(token for token in followers if followers.count(token) >= most)
        return forbidden

    def _after(self, progress: _Progress, token: int) -> _Progress | None:
        """Return the progress after writing `token`, or None if it may not come next."""
        piece, counts = self._spelling(token), progress.counts
        if not progress.tail and self._first_bytes.isdisjoint(piece):  # nearly every token
            return progress
        written = progress.tail + piece
        for i in [i for i, text in enumerate(self._texts) if text in written]:
            phrase, text = self._constraints.phrases[i], self._texts[i]
            if new := written.count(text, max(0, len(progress.tail) - len(text) + 1)):
                counts = *counts[:i], counts[i] + new, *counts[i + 1 :]
                too_many = phrase.most is not None and counts[i] > phrase.most
                if too_many or not all(counts[other] for other in phrase.after):
                    return None
        tails = (written[start:] for start in range(len(written)))
        tail = next((tail for tail in tails if tail in self._beginnings), b"")
        done, begun = 0, 0
        for i, text, least in self._required:
            done += len(text) * min(counts[i], least)
            if counts[i] < least and text.startswith(tail):
                begun = len(tail)
        return _Progress(counts, tail, done + begun)


def _interleave_banks(
    banks: dict[int, list[tuple[Choice, _Progress]]],
) -> list[tuple[Choice, _Progress]]:
    """Return the likeliest candidate, and then each bank's best in turn, the furthest first."""
    furthest_first = sorted(banks, reverse=True)
    ranked = [sorted(banks[done], key=lambda c: -c[0].total) for done in furthest_first]
    in_turn = [candidate for candidate in chain(*zip_longest(*ranked)) if candidate]
    if in_turn:
        likeliest = max(in_turn, key=lambda candidate: candidate[0].total)
        in_turn.remove(likeliest)
        in_turn.insert(0, likeliest)
    return in_turn
