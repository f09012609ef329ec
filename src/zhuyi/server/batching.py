"""One continuous batch for the sentences of all requests."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from itertools import count
from threading import Condition, Event, Thread

from zhuyi.decoding.scheduler import Lane
from zhuyi.decoding.search import BeamSearch, Hypothesis, Request, SearchOptions
from zhuyi.translator import Translator

Found = list[list[Hypothesis]]


@dataclass(eq=False)
class _Job:
    """The sentences that one request is waiting for."""

    waiting: deque[Request[int]]
    abandoned: Event
    total: int
    found: dict[int, list[Hypothesis]] = field(default_factory=dict)
    result: Future[Found] = field(default_factory=Future)


class _Turns:
    """Requests take turns to give a sentence, so a long one does not hold up the short ones."""

    def __init__(self) -> None:
        self.jobs: deque[_Job] = deque()
        self.owners: dict[int, _Job] = {}  # of the sentences in the batch
        self.done: dict[int, list[Hypothesis]] = {}

    def popleft(self) -> Request[int]:
        while (job := self.jobs.popleft()).abandoned.is_set():
            job.result.cancel()
        request = job.waiting.popleft()
        self.owners[request.key] = job
        if job.waiting:
            self.jobs.append(job)
        return request

    def deliver(self) -> None:
        while self.done:
            key, hypotheses = self.done.popitem()
            job = self.owners.pop(key)
            job.found[key] = hypotheses
            if len(job.found) == job.total:
                job.result.set_result([job.found[key] for key in sorted(job.found)])

    def fail(self, error: Exception) -> None:
        for job in {*self.jobs, *self.owners.values()}:
            if not job.result.done():
                job.result.set_exception(error)


class Batcher:
    """A thread that steps a model's searches: one for each number of alternatives in demand."""

    def __init__(self, translator: Translator) -> None:
        self.translator, self._keys, self._changed = translator, count(), Condition()
        self._arrived: list[tuple[SearchOptions, int, _Job]] = []
        self._lanes: dict[SearchOptions, tuple[Lane, _Turns]] = {}
        Thread(target=self._run, daemon=True).start()

    def for_request(self, abandoned: Event) -> Translator:
        """Once `abandoned` is set, its sentences leave the queue and it raises CancelledError."""
        return _Queued(self, abandoned)

    def find(
        self, sources: list[tuple[list[int], int]], options: SearchOptions, size: int, gone: Event
    ) -> Found:
        if gone.is_set():
            raise CancelledError
        if not sources:
            return []
        with self._changed:
            requests = deque(Request(next(self._keys), *source) for source in sources)
            job = _Job(requests, gone, len(sources))
            self._arrived.append((options, size, job))
            self._changed.notify()
        return job.result.result()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._arrived or self._lanes)
                arrived, self._arrived = self._arrived, []
            for options, size, job in arrived:
                try:
                    self._turns(options, size).jobs.append(job)
                except Exception as error:
                    job.result.set_exception(error)
            for options in list(self._lanes):
                self._step(options)

    def _step(self, options: SearchOptions) -> None:
        lane, turns = self._lanes[options]
        try:
            busy = lane.step()
            turns.deliver()
        except Exception as error:  # those requests fail, and later ones start afresh
            busy = False
            turns.fail(error)
        if not busy:
            del self._lanes[options]

    def _turns(self, options: SearchOptions, size: int) -> _Turns:
        if options not in self._lanes:
            translator, turns = self.translator, _Turns()
            search = BeamSearch[int](translator._backend.stepper(), translator._special, options)
            self._lanes[options] = Lane(search, size, turns, turns.done), turns
        return self._lanes[options][1]


class _Queued(Translator):
    """The batcher's translator, but its searches wait their turn in the shared batch."""

    def __init__(self, batcher: Batcher, abandoned: Event) -> None:
        vars(self).update(vars(batcher.translator))
        self._batcher, self._abandoned = batcher, abandoned

    def _find(
        self, sources: list[tuple[list[int], int]], options: SearchOptions, batch_size: int
    ) -> Iterator[list[Hypothesis]]:
        return iter(self._batcher.find(sources, options, batch_size, self._abandoned))
