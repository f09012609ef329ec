"""Work that fails on a GPU goes on with the CPU, where the user did not ask for the GPU."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from zhuyi.search.requests import Hypothesis, Search, SearchOptions, SearchRequest
from zhuyi.search.scheduler import Scheduler
from zhuyi.search.stepper import IdPair, Stepper

if TYPE_CHECKING:
    from zhuyi.store.weights import Floats

T = TypeVar("T")


def warn_of_failed_gpu(error: Exception) -> None:
    cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
    logging.getLogger("zhuyi").warning("the GPU failed, so the CPU takes over: %s", cause)


class Failover:
    """A backend that is the GPU's until its first failure, and the CPU's from then on."""

    def __init__(self, gpu: Callable[[], Scheduler], cpu: Callable[[], Scheduler]) -> None:
        self._load_cpu, self._lock, self._on_gpu = cpu, Lock(), True
        try:
            self.current = gpu()
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        with self._lock:
            if self._on_gpu:
                warn_of_failed_gpu(error)
                self.current, self._on_gpu = self._load_cpu(), False

    def run(self, work: Callable[[Scheduler], T]) -> T:
        """Return what `work` gives. If it fails on the GPU, it is called again with the CPU."""
        if self._on_gpu:
            try:
                return work(self.current)
            except Exception as error:  # a driver can raise anything, and the CPU is the test
                self._give_up(error)
        return work(self.current)

    @property
    def name(self) -> str:
        return self.current.backend.name

    def stepper(self) -> Stepper:
        return self.current.backend.stepper()

    def cross_attention(self, pairs: Iterable[IdPair], /) -> Iterator["Floats"]:
        held = list(pairs)
        return iter(self.run(lambda scheduler: [*scheduler.backend.cross_attention(held)]))


class _RestartingSearch:
    """A search whose unfinished sentences begin again when the CPU takes over."""

    def __init__(self, failover: Failover, options: SearchOptions) -> None:
        self._failover, self._options = failover, options
        self._running: tuple[Scheduler, Search] | None = None
        self._unfinished: dict[int, SearchRequest] = {}
        self._new: dict[int, SearchRequest] = {}  # those that the search has not been given yet

    def admit(self, requests: Mapping[int, SearchRequest]) -> None:
        self._unfinished |= requests
        self._new |= requests

    def step(self) -> list[tuple[int, list[Hypothesis]]]:
        done = self._failover.run(self._step)
        for key, _ in done:
            del self._unfinished[key]
        return done

    def _step(self, scheduler: Scheduler) -> list[tuple[int, list[Hypothesis]]]:
        if self._running is None or self._running[0] is not scheduler:
            self._running = scheduler, scheduler.begin(self._options)
            self._new = dict(self._unfinished)
        search, new, self._new = self._running[1], self._new, {}
        if new:
            search.admit(new)
        return search.step()


@dataclass(frozen=True)
class FailoverScheduler(Scheduler):
    backend: Failover

    def begin(self, options: SearchOptions, lane: int | None = None) -> Search:
        return _RestartingSearch(self.backend, options)

    def score(self, pairs: list[tuple[list[int], list[int]]]) -> list[list[float]]:
        return self.backend.run(lambda scheduler: scheduler.score(pairs))
