"""Finding where one side of a file runs ahead of the other, with no model and no dictionary.

From one line to the next, a text gets longer or shorter, gains or loses words, digits and
punctuation, and repeats more or less of the line before. Its translation does the same. Where the
target's changes agree with those of the source a few lines away more than with those beside them,
the sides are shifted.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi.corpus.pairs import Pair
from zhuyi.languages import DENSE

REACH = 3  # lines, either way
OFFSETS = [offset for offset in range(-REACH, REACH + 1) if offset]
SURE = 6.5  # standard deviations above chance
# Text that was paired by position has short slips, which do little harm.
LASTING = 200  # pairs
OPENING = 64  # characters that are compared with those of the line before

# What is counted in a line. Each string is one kind of mark, as different languages write it.
MARKS = ["\n", " ", "?？؟", "!！", ".。।", ",，、،", ":：", ";；؛", "(（", '"“”„«»「」']
MARKS += "[<{%*`/_=0123456789"
UNMARKED, LINE_END, WORD = 0, 1, 2  # kinds; those of MARKS are numbered from 1

Integers = NDArray[np.int64]


class Shift(NamedTuple):
    offset: int  # how many lines below its source a translation stands
    first: int = 0  # lines
    last: int = 0
    pairs: int = 0
    lead: int = 0  # how many more changes agree at this offset than at none
    variance: int = 0  # of the lead, if it were chance

    @property
    def sure(self) -> bool:
        return self.lead > SURE * self.variance**0.5

    def echoes(self, other: "Shift") -> bool:
        """Return whether this is only a weaker sign of `other`, over the same lines."""
        within = other.first <= (self.first + self.last) / 2 <= other.last
        return within and self.lead / self.pairs < other.lead / other.pairs


class ShiftFinder:
    """Finds the stretches of one file that look shifted, from its pairs a block at a time."""

    def __init__(self) -> None:
        self._waiting: list[Pair] = []  # for their neighbours in the next block
        self._open = {offset: Shift(offset) for offset in OFFSETS}  # each ends at the latest line
        self._best = dict(self._open)

    def add(self, block: Sequence[Pair]) -> None:
        pairs, margin = [*self._waiting, *block], 2 * REACH + 2
        self._waiting, judged = pairs[-margin:], len(pairs) - margin
        if judged <= 0:
            return
        source = _changes([pair.source.replace("\n", " ") for pair in pairs])
        target = _changes([pair.target.replace("\n", " ") for pair in pairs])
        lines = [pair.line for pair in pairs[REACH + 2 : -REACH]]

        def agreement(offset: int) -> Integers:
            beside = target[REACH + offset :][:judged]
            return np.einsum("lk,lk->l", source[REACH:][:judged], beside).astype(np.int64)

        in_step = agreement(0)
        for offset in OFFSETS:
            self._extend(self._open[offset], agreement(offset) - in_step, lines)

    def _extend(self, before: Shift, gains: Integers, lines: list[int]) -> None:
        """Extend a stretch by Page's cumulative sum: it starts anew where its lead falls to 0."""
        offset, sums = before.offset, before.lead + np.append(0, gains.cumsum())
        leads = sums - np.minimum.accumulate(np.minimum(sums, 0))

        def ending_at(end: int) -> Shift:
            if not leads[end]:
                return Shift(offset)
            start, earlier = 0, before
            if len(restarts := np.flatnonzero(leads[:end] == 0)):
                start = int(restarts[-1])
                earlier = Shift(offset, lines[start])
            return earlier._replace(
                last=lines[end - 1],
                pairs=earlier.pairs + end - start,
                lead=int(leads[end]),
                variance=earlier.variance + int(np.square(gains[start:end]).sum()),
            )

        strongest = 1 + int(leads[1:].argmax())
        if leads[strongest] > self._best[offset].lead:
            self._best[offset] = ending_at(strongest)
        self._open[offset] = ending_at(len(gains))

    def first_shift(self) -> Shift | None:
        to_the_end = [shift for shift in self._open.values() if shift.sure]
        lasting = [shift for shift in self._best.values() if shift.sure and shift.pairs >= LASTING]
        found = to_the_end + lasting
        true = [shift for shift in found if not any(map(shift.echoes, found))]
        return min(true, key=lambda shift: shift.first, default=None)


def _changes(texts: list[str]) -> NDArray[np.int8]:
    """Return [text from the third on, measure]: the sign of the change from the text before."""
    measures = np.column_stack([_counts(texts)[1:], _novelty(texts)])
    return np.sign(np.diff(measures, axis=0)).astype(np.int8)


def _codes(texts: list[str]) -> NDArray[np.uint32]:
    """Return the code points of the texts, each followed by a line break."""
    return np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), np.uint32)


def _counts(texts: list[str]) -> Integers:
    """Return the counts of [text, kind of mark], with a text's length in the first column."""
    kinds, width = _kinds().take(_codes(texts), mode="clip"), len(MARKS) + 1
    marks = kinds[np.flatnonzero(kinds != UNMARKED)]
    sizes = np.diff(np.flatnonzero(marks == LINE_END), prepend=-1)
    cells = (width * np.arange(len(texts))).repeat(sizes) + marks
    counts = np.bincount(cells, minlength=width * len(texts)).reshape(-1, width)
    counts[:, UNMARKED] = [*map(len, texts)]
    return counts


@cache
def _kinds() -> NDArray[np.uint8]:
    """Return the kind of mark of each code point. Han, kana and Hangul count as words."""
    kinds = np.full(0x10000, UNMARKED, np.uint8)
    kinds[[*map(ord, DENSE.findall("".join(map(chr, range(len(kinds))))))]] = WORD
    for kind, marks in enumerate(MARKS, 1):
        kinds[[*map(ord, marks)]] = kind
    return kinds


def _novelty(texts: list[str]) -> Integers:
    """Return the percentage of bigrams that each text and the one before do not share.

    This is what places a shift in a file that is sorted by length.
    """
    codes, scatter = _codes([text[:OPENING] for text in texts]), np.uint32(0x9E3779B1)
    bits = (codes * scatter + np.roll(codes, 1)) * scatter >> 26  # a hash from 0 to 63
    starts = np.append(0, np.flatnonzero(codes == ord("\n"))[:-1] + 1)
    sets = np.bitwise_or.reduceat(np.uint64(1) << bits, starts)
    unshared = np.bitwise_count(sets[1:] ^ sets[:-1]).astype(np.int64)
    return 100 * unshared // np.bitwise_count(sets[1:] | sets[:-1])
