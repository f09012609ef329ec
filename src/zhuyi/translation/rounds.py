"""Searching for many sentences at once, each of which may ask again after it sees the answer."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain, islice
from typing import Generic, TypeVar

from zhuyi.search.requests import Hypothesis, Searcher, SearchOptions, SearchRequest

T = TypeVar("T")

# It yields requests, is sent the hypotheses for each, and in the end returns its result.
Asking = Generator[list[SearchRequest], list[list[Hypothesis]], T]

# Results wait behind one that must ask again, so that its next request has others to share a
# batch with. No more than this many do, or a slow model would seem to have stopped.
MAX_HELD = 512


class _Asker(Generic[T]):
    result: T

    def __init__(self, asking: Asking[T]) -> None:
        self._asking, self.done = asking, False
        self.requests: list[SearchRequest] = []
        self._send(None)

    def take_answers(self, found: Iterator[list[Hypothesis]]) -> None:
        if not self.done:
            self._send(list(islice(found, len(self.requests))))

    def _send(self, answers: list[list[Hypothesis]] | None) -> None:
        try:
            self.requests = next(self._asking) if answers is None else self._asking.send(answers)
        except StopIteration as stop:
            self.result, self.requests, self.done = stop.value, [], True


def answer_all(
    askings: Sequence[Asking[T]], searcher: Searcher, first: SearchOptions, later: SearchOptions
) -> Iterator[T]:
    """Their results, in order. Each one's first requests are searched with `first`."""

    def search(askers: list[_Asker[T]], options: SearchOptions) -> Iterator[list[Hypothesis]]:
        return searcher.search([*chain.from_iterable(a.requests for a in askers)], options)

    askers, held = [*map(_Asker, askings)], list[_Asker[T]]()
    found = search(askers, first)
    for asker in askers:
        asker.take_answers(found)
        held.append(asker)
        if held[0].done or len(held) == MAX_HELD or asker is askers[-1]:
            while unfinished := [each for each in held if not each.done]:
                again = search(unfinished, later)
                for each in unfinished:
                    each.take_answers(again)
            yield from (each.result for each in held)
            held.clear()
