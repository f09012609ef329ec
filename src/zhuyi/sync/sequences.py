"""Two versions of a list are matched in rounds, the surest first."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import count, pairwise

from rapidfuzz.distance import Indel, LCSseq

ALIKE = 0.5  # the share of two texts' characters that makes one an edit of the other
MOVED_ALIKE = 0.7  # likewise, where they do not stand in the same place
MAX_COMPARED = 250_000  # pairs of texts in one round; each text then meets only its neighbours

Gap = tuple[list[int], list[int]]


class Matching:
    """A matching maps places in an old list to places in a new one. Each round adds some.

    For the old `a b c` and the new `a x c d`, `equal` matches a and c. The `gaps` are then b with
    x, and nothing with d.
    """

    def __init__(self, old: int, new: int) -> None:
        self.found, self._taken, self._ends = dict[int, int](), set[int](), (old, new)

    def add(self, old: int, new: int) -> None:
        self.found[old] = new
        self._taken.add(new)

    def free(self) -> Gap:
        olds, news = map(range, self._ends)
        return [i for i in olds if i not in self.found], [j for j in news if j not in self._taken]

    def gaps(self) -> Iterator[Gap]:
        """Yield the free items between each two matches in order, if both lists have some."""
        anchors = [(i, self.found[i]) for i in sorted(in_order(self.found))]
        for (top, left), (bottom, right) in pairwise([(-1, -1), *anchors, self._ends]):
            olds = [i for i in range(top + 1, bottom) if i not in self.found]
            news = [j for j in range(left + 1, right) if j not in self._taken]
            if olds and news:
                yield olds, news

    def in_sequence(self, old: Sequence[Hashable], new: Sequence[Hashable], gap: Gap) -> None:
        """Match the most equal items that keep their order. None equals nothing."""
        olds, news = [i for i in gap[0] if old[i] is not None], gap[1]
        numbers = defaultdict[Hashable, int](count().__next__)
        sides = [numbers[old[i]] for i in olds], [numbers[new[j]] for j in news]
        for first, second, size in LCSseq.editops(*sides).as_matching_blocks():
            for k in range(size):
                self.add(olds[first + k], news[second + k])

    def equal(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
        """Match equal items, wherever they stand. Of several alike, the first takes the first."""
        (olds, news), places = self.free(), defaultdict[Hashable, deque[int]](deque)
        for j in news:
            places[new[j]].append(j)
        for i in olds:
            if old[i] is not None and places[old[i]]:
                self.add(i, places[old[i]].popleft())

    def alike(self, old: Sequence[str], new: Sequence[str], gap: Gap, least: float) -> None:
        """Match the texts that differ least, in any order. An empty one is like nothing."""
        olds, news = [i for i in gap[0] if old[i]], [j for j in gap[1] if new[j]]
        reach, scores = MAX_COMPARED // max(1, len(olds)) + 1, []
        for rank, i in enumerate(olds):
            middle = rank * len(news) // len(olds)
            for j in news[max(0, middle - reach) : middle + reach]:
                if score := Indel.normalized_similarity(old[i], new[j], score_cutoff=least):
                    scores.append((-score, i, j))
        for _, i, j in sorted(scores):
            if i not in self.found and j not in self._taken:
                self.add(i, j)

    def by_place(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
        """In each gap, match in order the items of each kind of which both lists have as many."""
        for gap in [*self.gaps()]:
            kinds = defaultdict[Hashable, Gap](lambda: ([], []))
            for side, items in enumerate((old, new)):
                for place in gap[side]:
                    kinds[items[place]][side].append(place)
            for kind, (olds, news) in kinds.items():
                if kind is not None and len(olds) == len(news):
                    for i, j in zip(olds, news, strict=True):
                        self.add(i, j)

    def in_gaps(self, match: Callable[[Gap], None]) -> None:
        for gap in [*self.gaps()]:
            match(gap)


def in_order(found: Mapping[int, int]) -> set[int]:
    """Return the most old places whose new places are in the same order. The others have moved."""
    tails, before = list[int](), dict[int, int | None]()
    for old in sorted(found):
        place = bisect_left(tails, found[old], key=found.__getitem__)
        before[old] = tails[place - 1] if place else None
        tails[place : place + 1] = [old]
    chain = tails[-1:]
    while chain and (earlier := before[chain[-1]]) is not None:
        chain.append(earlier)
    return set(chain)
