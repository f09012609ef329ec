"""Many segments are searched for at once, in rounds, as each may need another search."""

from collections.abc import Generator, Iterable, Iterator
from itertools import islice, tee
from typing import Generic, NamedTuple, TypeVar

from zhuyi.search.requests import Hypothesis, Searcher, SearchOptions, SearchRequest

T = TypeVar("T")


class Request(NamedTuple):
    """A request is the searches that one segment needs next."""

    searches: list[SearchRequest]
    options: SearchOptions


# A requester yields requests, is sent each search's hypotheses, and in the end returns its result.
Requester = Generator[Request, list[list[Hypothesis]], T]

# Results wait behind one that must search again, so that its next request has others to share a
# batch with. No more than this many do, or a slow model would seem to have stopped.
MAX_HELD = 512


class _Pending(Generic[T]):
    result: T

    def __init__(self, requester: Requester[T]) -> None:
        self._requester, self.request, self.done = requester, next(requester), False

    def take_answers(self, found: Iterator[list[Hypothesis]]) -> None:
        answers = list(islice(found, len(self.request.searches)))
        try:
            self.request = self._requester.send(answers)
        except StopIteration as stop:
            self.result, self.done = stop.value, True


def _search_each_once(
    searcher: Searcher, requests: Iterable[SearchRequest], options: SearchOptions
) -> Iterator[list[Hypothesis]]:
    """Yield each request's hypotheses. One that repeats an earlier one costs no search."""
    places: dict[object, int] = {}

    def placed(request: SearchRequest) -> tuple[SearchRequest, int, bool]:
        plain = not (request.constraints or request.biases)
        key = (*request.source, *request.opening, request.max_length) if plain else object()
        is_new = key not in places
        return request, places.setdefault(key, len(places)), is_new

    ahead, behind = tee(map(placed, requests))
    found = searcher.search((request for request, _, is_new in ahead if is_new), options)
    answers: list[list[Hypothesis]] = []
    for _, place, is_new in behind:
        if is_new:
            answers.append(next(found))
        yield answers[place]


def answer_all(
    requesters: Iterable[Requester[T]], searcher: Searcher, first_options: SearchOptions
) -> Iterator[T]:
    """Yield their results in order. Each makes a request at least, first with `first_options`."""

    def search(
        pending: Iterable[_Pending[T]], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        searches = (r for each in pending for r in each.request.searches)
        return _search_each_once(searcher, searches, options)

    def finished(pending: list[_Pending[T]]) -> list[T]:
        while waiting := [each for each in pending if not each.done]:
            # Narrow searches go first, as those that fail will join the wide one.
            options = min(
                (each.request.options for each in waiting), key=lambda o: (o.beam, o.exact)
            )
            group = [each for each in waiting if each.request.options == options]
            found = search(group, options)
            for each in group:
                each.take_answers(found)
        return [each.result for each in pending]

    ahead, behind = tee(map(_Pending, requesters))
    found, held = search(ahead, first_options), list[_Pending[T]]()
    for each in behind:
        each.take_answers(found)
        held.append(each)
        if held[0].done or len(held) == MAX_HELD:
            yield from finished(held)
            held.clear()
    yield from finished(held)
