"""One continuous batch for the sentences of many threads."""

from collections import ChainMap, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from itertools import count
from threading import Condition, Event, Lock, Thread

from zhuyi.search.requests import Hypothesis, SearchOptions, SearchRequest
from zhuyi.search.scheduler import ContinuousBatch, Scheduler
from zhuyi.search.stepper import Backend

FEW = 8  # sentences

Found = list[list[Hypothesis]]


@dataclass(eq=False)
class _Caller:
    """The sentences that one thread is waiting for."""

    waiting: deque[tuple[int, SearchRequest]]
    abandoned: Event
    total: int
    found: dict[int, list[Hypothesis]] = field(default_factory=dict)
    result: Future[dict[int, list[Hypothesis]]] = field(default_factory=Future)


class _Turns:
    """A queue that takes one sentence from each caller in turn, so none holds up the others."""

    def __init__(self) -> None:
        self.callers: deque[_Caller] = deque()
        self.owners: dict[int, _Caller] = {}  # of the sentences in the batch
        self.done: dict[int, list[Hypothesis]] = {}

    def popleft(self) -> tuple[int, SearchRequest]:
        while (caller := self.callers.popleft()).abandoned.is_set():
            caller.result.cancel()
        key, request = caller.waiting.popleft()
        self.owners[key] = caller
        if caller.waiting:
            self.callers.append(caller)
        return key, request

    def deliver(self) -> None:
        while self.done:
            key, hypotheses = self.done.popitem()
            caller = self.owners.pop(key)
            caller.found[key] = hypotheses
            if len(caller.found) == caller.total:
                caller.result.set_result(caller.found)

    def fail(self, error: Exception) -> None:
        for caller in {*self.callers, *self.owners.values()}:
            if not caller.result.done():
                caller.result.set_exception(error)


class _Lane:
    """A thread that steps searches: one for each set of options in demand."""

    def __init__(self, scheduler: Scheduler, number: int | None) -> None:
        self._scheduler, self._number = scheduler, number
        self._changed = Condition()
        self._arrived: list[tuple[SearchOptions, _Caller]] = []
        self._batches: dict[SearchOptions, tuple[ContinuousBatch, _Turns]] = {}
        self.load = 0  # sentences of the callers who wait for it
        Thread(target=self._run, daemon=True).start()

    def add(self, options: SearchOptions, caller: _Caller) -> None:
        with self._changed:
            self._arrived.append((options, caller))
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._arrived or self._batches)
                arrived, self._arrived = self._arrived, []
            for options, caller in arrived:
                try:
                    self._turns(options).callers.append(caller)
                except Exception as error:
                    caller.result.set_exception(error)
            for options in list(self._batches):
                self._step(options)

    def _step(self, options: SearchOptions) -> None:
        batch, turns = self._batches[options]
        try:
            busy = batch.step()
            turns.deliver()
        except Exception as error:  # those callers fail, and later ones start afresh
            busy = False
            turns.fail(error)
        if not busy:
            del self._batches[options]

    def _turns(self, options: SearchOptions) -> _Turns:
        if options not in self._batches:
            scheduler, turns = self._scheduler, _Turns()
            search = scheduler.begin(options, self._number)
            lanes = 1 if self._number is None else scheduler.lanes
            size = -(-scheduler.sentences_at_once(options) // lanes)
            self._batches[options] = ContinuousBatch(search, size, turns, turns.done), turns
        return self._batches[options][1]


class SharedBatch:
    """Searches the sentences of all callers together. A few get all of the model's threads.

    Many are shared between two searches (lanes), each with half of the threads.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.backend = scheduler.backend
        self._keys, self._lock = count(), Lock()
        self._whole, self._halves = _Lane(scheduler, None), list[_Lane]()
        if scheduler.lanes > 1:
            self._halves = [_Lane(scheduler, number) for number in range(scheduler.lanes)]

    def wait_for(
        self, requests: Sequence[SearchRequest], options: SearchOptions, abandoned: Event
    ) -> Found:
        if abandoned.is_set():
            raise CancelledError
        callers = self._share_out(requests, abandoned)
        try:
            for lane, caller in callers.items():
                lane.add(options, caller)
            found = ChainMap(*(caller.result.result() for caller in callers.values()))
        finally:
            with self._lock:
                for lane, caller in callers.items():
                    lane.load -= caller.total
        return [found[key] for key in sorted(found)]

    def _share_out(
        self, requests: Sequence[SearchRequest], abandoned: Event
    ) -> dict[_Lane, _Caller]:
        shares = defaultdict[_Lane, deque[tuple[int, SearchRequest]]](deque)
        with self._lock:
            in_halves = sum(lane.load for lane in self._halves)
            many = in_halves or self._whole.load + len(requests) > FEW
            lanes = self._halves if many and self._halves else [self._whole]
            for request in requests:
                lane = min(lanes, key=lambda lane: lane.load)
                lane.load += 1
                shares[lane].append((next(self._keys), request))
        return {lane: _Caller(share, abandoned, len(share)) for lane, share in shares.items()}


@dataclass(frozen=True)
class SharingSearcher:
    """One caller's `Searcher`, which raises CancelledError once `abandoned` is set."""

    batch: SharedBatch
    abandoned: Event

    @property
    def backend(self) -> Backend:
        return self.batch.backend

    def search(
        self, requests: Iterable[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        return iter(self.batch.wait_for([*requests], options, self.abandoned))
