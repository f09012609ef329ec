"""Keeping the batch full: as sentences finish, waiting ones take their places."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from zhuyi.decoding.search import BeamSearch, Hypothesis, Request

# Sentences that may finish ahead of a slow one before no more are started, in batches.
LOOK_AHEAD = 16


def search_in_order(
    search: BeamSearch[int], sources: Iterable[tuple[list[int], int]], batch_size: int
) -> Iterator[list[Hypothesis]]:
    """The best hypotheses for each (source, length cap), as soon as all before it are done."""
    requests = (Request(number, *source) for number, source in enumerate(sources))
    started: deque[int] = deque()
    done: dict[int, list[Hypothesis]] = {}
    while True:
        free = batch_size - len(search)
        # The encoder is cheaper for several sentences at once, so free places are left to gather.
        due = 8 * free >= batch_size and len(started) < LOOK_AHEAD * batch_size
        if due and (new := list(islice(requests, free))):
            search.admit(new)
            started.extend(request.key for request in new)
        if not started:
            return
        done.update(search.step())
        while started and started[0] in done:
            yield done.pop(started.popleft())
