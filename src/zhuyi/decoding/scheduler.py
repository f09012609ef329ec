"""Keeping batches full: as sentences finish, waiting ones take their places."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Protocol

from zhuyi.decoding.search import BeamSearch, Hypothesis, Request

# The cache grows with length, so a batch of long sentences takes fewer than its size.
TOKENS_A_PLACE = 32
# The second lane runs this many seconds at a time, so that it soon stops if no one reads on.
STINT = 1.0


class Waiting(Protocol):
    def popleft(self) -> Request[int]:
        """Raises IndexError if none waits."""


class Lane:
    """One batch, fed from a queue that another lane may share."""

    def __init__(
        self,
        search: BeamSearch[int],
        size: int,
        waiting: Waiting,
        done: dict[int, list[Hypothesis]],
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
        new: list[Request[int]] = []
        with suppress(IndexError):
            while len(new) < places and tokens > 0:
                new.append(self._waiting.popleft())
                tokens -= len(new[-1].source)
        if new:
            self._search.admit(new)
            self._lengths |= {request.key: len(request.source) for request in new}

    def run(self, stop: Event) -> None:
        deadline = time.monotonic() + STINT
        while not stop.is_set() and time.monotonic() < deadline and self.step():
            pass


def search_in_order(
    searches: Sequence[BeamSearch[int]], sources: Sequence[tuple[list[int], int]], batch_size: int
) -> Iterator[list[Hypothesis]]:
    """The best hypotheses for each (source, length cap), as soon as all before it are done.

    Two searches share the batch size and run in two threads. One's bookkeeping, which needs the
    GIL, then overlaps the other's arithmetic.
    """
    requests = [Request(number, *source) for number, source in enumerate(sources)]
    if len(requests) > batch_size:  # the last go longest first, so that they end together
        last = slice(-4 * batch_size, None)
        requests[last] = sorted(requests[last], key=lambda request: -len(request.source))
    waiting, done = deque(requests), dict[int, list[Hypothesis]]()
    size = -(-batch_size // len(searches))
    lanes = [Lane(search, size, waiting, done) for search in searches]
    if len(lanes) == 1:
        for number in range(len(requests)):
            while number not in done:
                lanes[0].step()
            yield done.pop(number)
        return

    (mine, other), stop = lanes, Event()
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
