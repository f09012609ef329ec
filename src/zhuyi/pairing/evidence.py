"""Evidence is the log of how much likelier two texts are as a translation than as strangers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from math import exp, log, log1p, sqrt

from zhuyi.pairing.clues import LITERAL, Clues
from zhuyi.pairing.lexicon import Dictionary, Lexicon

COPIED = 0.8  # the chance that a code, a number or a word of both texts is in the translation
MOST_KEPT = 0.9
WEIGHT = 0.35  # of each clue: they are not independent, and most are counted from both sides
UNSEEN = 1500  # letters added to a document, since a short one cannot show that a clue is rare
RARE, RAREST = 3, 12  # texts with one clue: any of a text's, or the one that is rarest


class Evidence:
    """Evidence weighs the texts of one document against those of another.

    `Evidence(sources, targets, lexicon).weigh(range(0, 2), range(0, 1))` is over 0 if the first
    target looks like a translation of the first two sources.
    """

    def __init__(
        self, sources: Sequence[Clues], targets: Sequence[Clues], lexicon: Lexicon
    ) -> None:
        self._forward = _Search(sources, targets, lexicon.source)
        self._backward = _Search(targets, sources, lexicon.target)
        self._ratio = lexicon.ratio

    def weigh(self, sources: range, targets: range) -> float:
        forward, backward = self._forward, self._backward
        sizes = sum(backward.sizes[i] for i in sources), sum(forward.sizes[j] for j in targets)
        clues = forward.weigh(sources, targets, sizes[1])
        clues += backward.weigh(targets, sources, sizes[0])
        return WEIGHT * clues + _of_sizes(self._ratio * sizes[0], sizes[1])

    def sharing_rare_clues(self) -> set[tuple[int, int]]:
        """Return the places of sources and targets that are worth weighing wherever they stand."""
        return {*self._forward.rare_hits(), *((i, j) for j, i in self._backward.rare_hits())}


def _of_sizes(expected: float, size: float) -> float:
    """Return the evidence of length, which varies less in longer texts (Gale and Church, 1993)."""
    error, spread = abs(log((size + 10) / (expected + 10))), 0.06 + 0.6 / sqrt(expected + size + 10)
    # Laplace's distribution. One translation in thirty has lost or gained a part, and fits anyhow.
    strangers = 0.7
    return log(0.03 + strangers / spread * exp(error / strangers - error / spread))


class _Search:
    """A search looks for the clues of one side's texts in those of the other side.

    A translation has a clue with the chance `kept`, and any text has it by accident with a chance
    that grows with its size. So a miss has the odds 1 - kept, and a hit 1 - kept + kept / accident.
    """

    def __init__(self, texts: Sequence[Clues], others: Sequence[Clues], known: Dictionary) -> None:
        self.sizes = [other.size for other in others]
        own = Counter(chain.from_iterable(text.words for text in texts))
        self._offers = [
            own.keys() & chain(other.words, *(known.meanings.get(w, ()) for w in other.words))
            for other in others
        ]
        self._offered = Counter(chain.from_iterable(self._offers))
        size, misses = sum(self.sizes) + UNSEEN, {}
        self._odds: dict[str, tuple[float, float]] = {}  # of being kept; and the rate of accidents
        for word, count in own.items():
            offered = self._offered[word]
            unknown = COPIED if word[0] == LITERAL else COPIED * min(1, offered / count)
            kept, rate = known.entries.get(word, (unknown, 0))
            if kept := min(kept, MOST_KEPT):
                misses[word] = log1p(-kept)
                self._odds[word] = kept / (1 - kept), max(rate, offered / size)
        self._wants = [misses.keys() & text.words for text in texts]
        self._misses = [sum(map(misses.__getitem__, wanted)) for wanted in self._wants]

    def weigh(self, texts: range, others: range, size: int) -> float:
        offers = self._offers[others[0]]
        if len(others) > 1:
            offers = offers.union(*self._offers[others[1] : others.stop])
        total = 0.0
        for i in texts:
            total += self._misses[i]
            for word in self._wants[i] & offers:
                odds, rate = self._odds[word]
                total += log1p(odds + odds / (rate * (size + 10)))
        return total

    def rare_hits(self) -> Iterator[tuple[int, int]]:
        places = defaultdict(list)
        for j, offers in enumerate(self._offers):
            for word in offers:
                if self._offered[word] <= RAREST:
                    places[word].append(j)
        for i, wanted in enumerate(self._wants):
            found = sorted((len(places[word]), word) for word in wanted if word in places)
            for rank, (count, word) in enumerate(found):
                if not rank or count <= RARE:
                    yield from ((i, j) for j in places[word])
