"""Skipping pairs that would harm training, and accounting for each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from zhuyi.corpus.pairs import Pair
from zhuyi.errors import require
from zhuyi.languages import DENSE
from zhuyi.text.sentences import normalize

BLANK, TOO_LONG, LOPSIDED = "with a blank side", "too long", "with an extreme length ratio"
MAX_LETTERS = 1000  # on a side
EXAMPLES = 3


class Report:
    def __init__(self, name: str, read: int = 0) -> None:
        self.name, self.read = name, read
        self.skipped: Counter[str] = Counter()
        self._examples: defaultdict[str, list[Pair]] = defaultdict(list)

    def skip(self, pair: Pair, reason: str) -> None:
        self.skipped[reason] += 1
        if self.skipped[reason] <= EXAMPLES:
            self._examples[reason].append(pair)

    def require_pairs(self) -> None:
        require(self.read > self.skipped.total(), f"No pair is left to use. {self}")

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.read - self.skipped.total():,} of {self.read:,} pairs kept."]
        for reason, count in self.skipped.items():
            places = ", ".join(f"{pair.file} line {pair.line}" for pair in self._examples[reason])
            more = ", ..." if count > EXAMPLES else ""
            lines.append(f"  Skipped {count:,} {reason}: {places}{more}")
        return "\n".join(lines)


def letters(text: str) -> int:
    """Return a length that is comparable between scripts: a Han character counts as three."""
    return len(text) if text.isascii() else len(text) + 2 * DENSE.subn("", text)[1]


def fault(source: str, target: str, max_letters: int) -> str | None:
    """Return the reason to skip a pair, or None. No rule needs a vocabulary."""
    shorter, longer = sorted([letters(source), letters(target)])
    if not shorter:
        return BLANK
    if longer > max_letters:
        return TOO_LONG
    return LOPSIDED if longer > 4 * shorter + 20 else None


def translations(pairs: Iterable[Pair], report: Report) -> Iterator[Pair]:
    """Yield the pairs that their file does not mark to be skipped, and report the others."""
    for pair in pairs:
        report.read += 1
        if pair.skip:
            report.skip(pair, pair.skip)
        else:
            yield pair
    report.require_pairs()


def clean(
    pairs: Iterable[Pair], report: Report, max_letters: int = MAX_LETTERS, any_ratio: bool = False
) -> Iterator[Pair]:
    """Yield the pairs worth learning. `any_ratio` is for a task whose sides differ in length."""
    for pair in translations(pairs, report):
        source, target = normalize(pair.source), normalize(pair.target)
        reason = fault(source, target, max_letters)
        if reason and not (any_ratio and reason == LOPSIDED):
            report.skip(pair, reason)
        else:
            yield Pair(source, target, pair.file, pair.line)
