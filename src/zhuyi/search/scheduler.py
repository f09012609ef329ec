"""The scheduler keeps batches full: as sentences finish, waiting ones take their places."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from zhuyi.errors import require
from zhuyi.search.requests import Hypothesis, Search, SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.stepper import Backend

ROWS = 256
MAX_ROWS = 65_536
# The cache grows with length, so a batch of long sentences takes fewer than its size.
TOKENS_A_PLACE = 32


@dataclass(frozen=True)
class Scheduler:
    """The `Searcher` for a file or a list: each call has batches of its own."""

    backend: Backend
    special: SpecialTokens
    batch_size: int | None = None

    def check(self, options: SearchOptions) -> None:
        require(
            (self.batch_size or 1) * options.beam <= MAX_ROWS,
            f"The batch size times the beam must be at most {MAX_ROWS:,}. Lower either.",
        )

    @property
    def rows(self) -> int:
        """How many hypotheses a step takes, unless a batch size is given."""
        return ROWS

    def sentences_at_once(self, options: SearchOptions) -> int:
        return self.batch_size or max(1, self.rows // max(2, options.beam))

    @property
    def lanes(self) -> int:
        """How many searches it is best to run at once, each with its share of the threads."""
        return 1

    def begin(self, options: SearchOptions, lane: int | None = None) -> Search:
        """Return a new search that runs on one lane's threads, or on all of them."""
        from zhuyi.search.beam import BeamSearch

        return BeamSearch(self.backend.stepper(), self.special, options)

    def search(
        self, requests: Iterable[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        return search_in_order(self.begin(options), requests, self.sentences_at_once(options))

    def score(self, pairs: list[tuple[list[int], list[int]]]) -> list[list[float]]:
        """Return the log-probability of each token of each pair's target."""
        from zhuyi.search.scoring import score_batch

        return score_batch(self.backend.stepper(), self.special.start, pairs)


class Waiting(Protocol):
    def popleft(self) -> tuple[int, SearchRequest]:
        """Return the next key and its request, or raise IndexError if none waits."""


class ContinuousBatch:
    """One search, fed from a queue. Results go into `done` by key."""

    def __init__(
        self, search: Search, size: int, waiting: Waiting, done: dict[int, list[Hypothesis]]
    ) -> None:
        self._search, self._size, self._waiting, self._done = search, size, waiting, done
        self._lengths: dict[int, int] = {}  # of the sources in the batch

    def step(self) -> bool:
        """Refill the batch and take one step. Return False if there was nothing to do."""
        self._refill()
        if not self._lengths:
            return False
        for key, hypotheses in self._search.step():
            del self._lengths[key]
            self._done[key] = hypotheses
        return True

    def _refill(self) -> None:
        places = self._size - len(self._lengths)
        tokens = self._size * TOKENS_A_PLACE - sum(self._lengths.values())
        # The encoder is cheaper for several sentences at once, so room is left to gather.
        if 8 * min(places, tokens / TOKENS_A_PLACE) < self._size:
            return
        new: dict[int, SearchRequest] = {}
        with suppress(IndexError):
            while len(new) < places and tokens > 0:
                key, request = self._waiting.popleft()
                new[key], self._lengths[key] = request, len(request.source)
                tokens -= len(request.source)
        if new:
            self._search.admit(new)


def in_turn(
    requests: Iterable[SearchRequest], batch_size: int
) -> Iterator[list[tuple[int, SearchRequest]]]:
    """Yield the numbered requests in parts of two batches or, at the end, up to five.

    Those of the last part go longest first, so that they end together.
    """
    held: list[tuple[int, SearchRequest]] = []
    for numbered in enumerate(requests):
        held.append(numbered)
        if len(held) == 5 * batch_size:
            yield held[: 2 * batch_size]
            del held[: 2 * batch_size]
    if len(held) > batch_size:
        held.sort(key=lambda item: -len(item[1].source))
    yield held


def search_in_order(
    search: Search, requests: Iterable[SearchRequest], batch_size: int
) -> Iterator[list[Hypothesis]]:
    """Yield each request's best hypotheses, as soon as all requests before it are done."""
    done = dict[int, list[Hypothesis]]()
    waiting = deque(chain.from_iterable(in_turn(requests, batch_size)))
    batch = ContinuousBatch(search, batch_size, waiting, done)
    for number in range(len(waiting)):
        while number not in done:
            batch.step()
        yield done.pop(number)
