"""Native search runs with no Python between the steps. zhuyi.search is its readable twin."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from zhuyi import _native
from zhuyi.engines.native import NativeBackend
from zhuyi.search.requests import Hypothesis, SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.scheduler import ROWS, TOKENS_A_PLACE, Scheduler, in_turn

# Seconds that a search runs at a time. Between them the caller notices Ctrl-C, and the second
# thread ends if no one reads on.
TURN, STINT = 0.1, 1.0
NARROW, NARROW_ROWS = 256, 48  # a model's width, and its rows for each thread

Done = list[tuple[int, list[Hypothesis]]]


def _hypotheses(done: Iterable[tuple[int, list[tuple[float, list[int], list[float]]]]]) -> Done:
    return [(key, [*map(Hypothesis._make, best)]) for key, best in done]


class NativeSearch:
    def __init__(
        self,
        backend: NativeBackend,
        special: SpecialTokens,
        options: SearchOptions,
        lane: int | None,
    ) -> None:
        engine = backend.engine if lane is None else backend.lanes[lane]
        screen = backend.screen if options.prunes else None
        self.native = _native.BeamSearch(engine, screen, special, options)
        self._backend = backend

    def admit(self, requests: Mapping[int, SearchRequest]) -> None:
        self.native.admit(requests.items(), lambda: self._backend.spellings)

    def step(self) -> Done:
        return _hypotheses(self.native.step())


class _SecondLane:
    """A thread that serves a queue in stints. A stint also ends when the queue runs empty."""

    def __init__(self, queue: _native.Queue, search: _native.BeamSearch) -> None:
        self._queue, self._thread = queue, ThreadPoolExecutor(1)
        self._serve = partial(queue.serve, search, STINT, False)
        self._stint = self._thread.submit(self._serve)

    @property
    def was_interrupted(self) -> bool:
        return self._stint.done() and self._stint.result()

    def go_on(self, wait: bool = False) -> None:
        """Begin another stint if the last has ended, or with `wait` as soon as it does."""
        if wait or self._stint.done():
            self._stint.result()  # it raises what the search did
            self._stint = self._thread.submit(self._serve)

    def close(self) -> None:
        self._queue.close()
        self._thread.shutdown()


@dataclass(frozen=True)
class NativeScheduler(Scheduler):
    """A scheduler that shares many sentences between two searches, each on its own threads."""

    backend: NativeBackend

    @property
    def lanes(self) -> int:
        return 1 if self.batch_size == 1 else len(self.backend.lanes)

    @property
    def rows(self) -> int:
        """A narrow model's weights stay in the cache, so more rows would only push them out."""
        backend = self.backend
        return min(ROWS, NARROW_ROWS * backend.threads) if backend.width <= NARROW else ROWS

    def begin(self, options: SearchOptions, lane: int | None = None) -> NativeSearch:
        return NativeSearch(self.backend, self.special, options, lane)

    def search(
        self, requests: Iterable[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        size = self.sentences_at_once(options)
        parts = in_turn(requests, size)
        first = next(parts)
        shared = self.lanes > 1 and size > 1 and len(first) >= 2 * size
        queue = _native.Queue(-(-size // 2) if shared else size, TOKENS_A_PLACE)
        mine = self.begin(options, 0 if shared else None).native
        done: dict[int, list[Hypothesis]] = {}

        def put(part: list[tuple[int, SearchRequest]]) -> int:
            queue.put(part, lambda: self.backend.spellings)
            return len(part)

        count = put(first)
        if not shared:
            for number in range(count + sum(map(put, parts))):
                while number not in done:
                    queue.serve(mine, TURN, until_any_is_done=True)
                    done.update(_hypotheses(queue.take()))
                yield done.pop(number)
            return

        with closing(_SecondLane(queue, self.begin(options, 1).native)) as other:
            # It searches while this thread makes the other requests, and while results are used.
            for part in parts:
                count += put(part)
                other.go_on()
            for number in range(count):
                while number not in done:
                    other.go_on(wait=not queue.serve(mine, TURN, until_any_is_done=True))
                    done.update(_hypotheses(queue.take()))
                if other.was_interrupted:
                    other.go_on()
                yield done.pop(number)
