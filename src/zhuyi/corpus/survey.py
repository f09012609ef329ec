"""What a corpus looks like, found in one pass that keeps only numbers and a sample."""

import logging
import random
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from zhuyi.corpus.pairs import Pair, Reading
from zhuyi.text.languages import main_script, usual_script

SAMPLE, SHOWN = 500, 5

log = logging.getLogger("zhuyi")


def swapped(sample: Sequence[Pair], reading: Reading) -> str | None:
    """What shows it, if each side is written in the script of the other's language."""
    found = [main_script("".join(side)) for side in zip(*(p[:2] for p in sample), strict=True)]
    usual = [usual_script(reading.source), usual_script(reading.target)]
    if found == usual[::-1] != usual:
        return f"'{reading.source}' is in {found[0]} script and '{reading.target}' in {found[1]}"
    return None


class Survey:
    def __init__(self, reading: Reading, valid: Iterable[Pair] = ()) -> None:
        self._reading, self._random = reading, random.Random(0)
        self._lengths, self._hashes = (array("i"), array("i")), (array("q"), array("q"))
        self._sample: list[Pair] = []
        self._copies = 0
        self._valid = {pair.source: pair for pair in valid}
        self._leaked: dict[str, Pair] = {}

    def add(self, pair: Pair) -> None:
        self._lengths[0].append(len(pair.source))
        self._lengths[1].append(len(pair.target))
        self._hashes[0].append(hash(pair.source))
        self._hashes[1].append(hash(pair[:2]))
        self._copies += pair.source == pair.target
        if pair.source in self._valid:
            self._leaked.setdefault(pair.source, pair)
        if len(self._sample) < SAMPLE:
            self._sample.append(pair)
        elif (place := self._random.randrange(len(self._lengths[0]))) < SAMPLE:
            self._sample[place] = pair

    def warn(self) -> None:
        for warning in self.warnings():
            log.warning(warning)

    def warnings(self) -> Iterator[str]:
        if how := swapped(self._sample, self._reading):
            yield f"the sides look swapped: {how}. Swap --from and --to, or give --columns 2,1"
        elif how := swapped([*islice(self._valid.values(), SAMPLE)], self._reading):
            yield f"the validation sides look swapped: {how}. Order them as in the training text"
        quoted = [p for p in self._sample if p.source[0] + p.source[-1] + p.target[0] == '"""']
        if 2 * len(quoted) > len(self._sample):
            yield ("most pairs are in quotes, which count as text except in a .csv file")
        if self._leaked:
            first = next(iter(self._leaked.values()))
            yield (
                f"{len(self._leaked):,} of {len(self._valid):,} validation sentences also occur in "
                f"training, which flatters the scores. The first is {first.file} line {first.line}"
            )

    def __str__(self) -> str:
        lines, total = [], len(self._lengths[0])
        for language, lengths in zip(self._reading[:2], self._lengths, strict=True):
            median, most, longest = np.percentile(lengths, [50, 95, 100], method="nearest")
            lines.append(
                f"Characters in {language}: median {median}, 95% within {most}, longest {longest}."
            )
        sources, pairs = (len(np.unique(hashes)) for hashes in self._hashes)
        lines.append(
            f"Duplicates (kept): {total - pairs:,} repeat a pair, {pairs - sources:,} more "
            f"repeat a source, and {self._copies:,} have the same text on both sides."
        )
        lines.append("Samples:")
        for pair in random.Random(0).sample(self._sample, min(SHOWN, len(self._sample))):
            lines += [
                f"  {pair.file} line {pair.line}",
                *(f"    {_printable(side)}" for side in pair[:2]),
            ]
        return "\n".join(lines)


def _printable(text: str) -> str:
    """A terminal would obey control characters."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c < "\xa0" else c for c in text)
