"""Searching for many sentences at once, each of which may ask again after it sees the answer."""

from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from zhuyi.search.requests import Hypothesis, Searcher, SearchOptions, SearchRequest

T = TypeVar("T")


class Ask(NamedTuple):
    requests: list[SearchRequest]
    options: SearchOptions


# It is sent the hypotheses for each request that it yields, and in the end returns its result.
Asking = Generator[Ask, list[list[Hypothesis]], T]

# Results wait behind one that must ask again, so that its next request has others to share a
# batch with. No more than this many do, or a slow model would seem to have stopped.
MAX_HELD = 1024


class _Asker(Generic[T]):
    result: T

    def __init__(self, asking: Asking[T]) -> None:
        self._asking, self.ask, self.done = asking, next(asking), False

    def take_answers(self, found: Iterator[list[Hypothesis]]) -> None:
        answers = list(islice(found, len(self.ask.requests)))
        try:
            self.ask = self._asking.send(answers)
        except StopIteration as stop:
            self.result, self.done = stop.value, True


def answer_all(askings: Sequence[Asking[T]], searcher: Searcher) -> Iterator[T]:
    """Their results, in order. Each asks at least once, all with the same first options."""

    def search(askers: list[_Asker[T]]) -> Iterator[list[Hypothesis]]:
        requests = [request for asker in askers for request in asker.ask.requests]
        return searcher.search(requests, askers[0].ask.options)

    def finish(askers: list[_Asker[T]]) -> None:
        while waiting := [asker for asker in askers if not asker.done]:
            # Narrow searches go first, as those that fail will join the wide one.
            options = min((asker.ask.options for asker in waiting), key=lambda o: (o.beam, o.exact))
            group = [asker for asker in waiting if asker.ask.options == options]
            found = search(group)
            for asker in group:
                asker.take_answers(found)

    askers, held = [*map(_Asker, askings)], list[_Asker[T]]()
    found = search(askers) if askers else iter(())
    for asker in askers:
        asker.take_answers(found)
        held.append(asker)
        if held[0].done or len(held) == MAX_HELD or asker is askers[-1]:
            finish(held)
            yield from (each.result for each in held)
            held.clear()
