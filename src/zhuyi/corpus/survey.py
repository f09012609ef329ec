"""What a corpus looks like, found in one pass that keeps only numbers and a sample."""

import logging
import random
from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.sides import SideChecks, SwapJudge

SAMPLE, SHOWN = 500, 5
BLOCK = 10_000  # pairs whose sides are checked at a time
SEEN = 1000  # characters of each side, at least
ENOUGH = 100  # different sources

log = logging.getLogger("zhuyi")


def swapped(sample: Sequence[Pair], options: CorpusOptions) -> str | None:
    """Return the evidence that each side is in the other's language, or None."""
    return SwapJudge(options).swapped(sample)


class Survey:
    def __init__(self, options: CorpusOptions, valid: Iterable[Pair] = ()) -> None:
        self._options, self._random = options, random.Random(0)
        self._lengths, self._hashes = (array("i"), array("i")), (array("q"), array("q"))
        self._sample: list[Pair] = []
        self._copies = 0
        self._first_sources: set[str] = set()
        judge, valid = SwapJudge(options), list(valid)
        self._checks = SideChecks(options, judge)
        self._valid_checks = SideChecks(options, judge, "validation sides")
        self._valid_checks.add(valid)
        self._valid = {pair.source for pair in valid}
        self._leaked: dict[str, Pair] = {}

    def watching(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Pass pairs on and check their sides, before cleaning skips those that show a shift."""
        block = []
        for pair in pairs:
            yield pair
            if not pair.skip:
                too_long = len(pair.source) + len(pair.target) > 2 * SEEN
                block.append(_opening(pair) if too_long else pair)
            if len(block) == BLOCK:
                self._checks.add(block)
                block = []
        self._checks.add(block)

    def add(self, pair: Pair) -> None:
        """Count a pair that cleaning has kept."""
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
        if len(self._first_sources) < ENOUGH:
            self._first_sources.add(pair.source)

    def warn(self) -> None:
        for warning in self.warnings():
            log.warning(warning)

    def warnings(self) -> Iterator[str]:
        yield from self._checks.warnings()
        yield from self._valid_checks.warnings()
        if (sources := len(self._first_sources)) < ENOUGH:
            yield (
                f"the corpus has far too few pairs: {sources} with different sources. A new model "
                "needs thousands, and fine-tuning with --init hundreds"
            )
        quoted = [p for p in self._sample if p.source[0] + p.source[-1] + p.target[0] == '"""']
        if 2 * len(quoted) > len(self._sample):
            yield "most pairs are in quotes, which count as text here. In a .csv file they do not"
        if self._leaked:
            first = next(iter(self._leaked.values()))
            yield (
                f"{len(self._leaked):,} of {len(self._valid):,} validation sentences also occur in "
                f"training, which flatters the scores. The first is {first.file} line {first.line}"
            )

    def __str__(self) -> str:
        lines, total = [], len(self._lengths[0])
        for language, lengths in zip(self._options[:2], self._lengths, strict=True):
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
            lines.append(f"  {pair.file} line {pair.line}")
            lines += [f"    {_printable(side)}" for side in pair[:2]]
        return "\n".join(lines)


def _opening(pair: Pair) -> Pair:
    return pair._replace(source=pair.source[:SEEN], target=pair.target[:SEEN])


def _printable(text: str) -> str:
    """Return the text with control characters spelled out, as a terminal would obey them."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c < "\xa0" else c for c in text)
