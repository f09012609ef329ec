"""Keeping batches full: as sentences finish, waiting ones take their places."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Protocol

from zhuyi.errors import require
from zhuyi.search.beam import BeamSearch, SpecialTokens
from zhuyi.search.requests import Hypothesis, SearchOptions, SearchRequest
from zhuyi.search.stepper import Backend

ROWS = 256  # hypotheses in a step, unless a batch size is given
MAX_ROWS = 65_536
# The cache grows with length, so a batch of long sentences takes fewer than its size.
TOKENS_A_PLACE = 32
# The second batch runs this many seconds at a time, so that it soon stops if no one reads on.
STINT = 1.0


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

    def sentences_at_once(self, options: SearchOptions) -> int:
        return self.batch_size or ROWS // max(2, options.beam)

    def search(
        self, requests: Sequence[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        size = self.sentences_at_once(options)
        many = size > 1 and len(requests) >= 2 * size
        steppers = self.backend.parallel_steppers() if many else [self.backend.stepper()]
        searches = [BeamSearch(stepper, self.special, options) for stepper in steppers]
        return search_in_order(searches, requests, size)


class Waiting(Protocol):
    def popleft(self) -> tuple[int, SearchRequest]:
        """The next request, after its key. Raises IndexError if none waits."""


class ContinuousBatch:
    """One search, fed from a queue that another may share. Results go into `done` by key."""

    def __init__(
        self, search: BeamSearch, size: int, waiting: Waiting, done: dict[int, list[Hypothesis]]
    ) -> None:
        self._search, self._size, self._waiting, self._done = search, size, waiting, done
        self._lengths: dict[int, int] = {}  # of the sources in the batch

    def step(self) -> bool:
        """Refill and step. False if there was nothing to do."""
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

    def run(self, stop: Event) -> None:
        deadline = time.monotonic() + STINT
        while not stop.is_set() and time.monotonic() < deadline and self.step():
            pass


def search_in_order(
    searches: Sequence[BeamSearch], requests: Sequence[SearchRequest], batch_size: int
) -> Iterator[list[Hypothesis]]:
    """The best hypotheses for each request, as soon as all before it are done.

    Two searches share the batch size and run in two threads. One's bookkeeping, which needs the
    GIL, then overlaps the other's arithmetic.
    """
    numbered = list(enumerate(requests))
    if len(requests) > batch_size:  # the last go longest first, so that they end together
        last = slice(-4 * batch_size, None)
        numbered[last] = sorted(numbered[last], key=lambda item: -len(item[1].source))
    waiting, done = deque(numbered), dict[int, list[Hypothesis]]()
    size = -(-batch_size // len(searches))
    batches = [ContinuousBatch(search, size, waiting, done) for search in searches]
    if len(batches) == 1:
        for number in range(len(requests)):
            while number not in done:
                batches[0].step()
            yield done.pop(number)
        return

    (mine, other), stop = batches, Event()
    with ThreadPoolExecutor(1) as thread:
        try:
            stint = thread.submit(other.run, stop)
            for number in range(len(requests)):
                while number not in done:
                    if not mine.step() or stint.done():
                        stint.result()
                        stint = thread.submit(other.run, stop)
                yield done.pop(number)
        finally:
            stop.set()
