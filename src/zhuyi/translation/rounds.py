"""Searching for many sentences at once, each of which may ask again after it sees the answer."""

from collections.abc import Generator, Iterable, Iterator
from itertools import islice, tee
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


def answer_all(
    askings: Iterable[Asking[T]], searcher: Searcher, first_options: SearchOptions
) -> Iterator[T]:
    """Their results, in order. Each asks at least once, and first with `first_options`."""

    def search(askers: Iterable[_Asker[T]], options: SearchOptions) -> Iterator[list[Hypothesis]]:
        return searcher.search((r for asker in askers for r in asker.ask.requests), options)

    def finished(askers: list[_Asker[T]]) -> list[T]:
        while waiting := [asker for asker in askers if not asker.done]:
            # Narrow searches go first, as those that fail will join the wide one.
            options = min((asker.ask.options for asker in waiting), key=lambda o: (o.beam, o.exact))
            group = [asker for asker in waiting if asker.ask.options == options]
            found = search(group, options)
            for asker in group:
                asker.take_answers(found)
        return [asker.result for asker in askers]

    asking, answered = tee(map(_Asker, askings))
    found, held = search(asking, first_options), list[_Asker[T]]()
    for asker in answered:
        asker.take_answers(found)
        held.append(asker)
        if held[0].done or len(held) == MAX_HELD:
            yield from finished(held)
            held.clear()
    yield from finished(held)
