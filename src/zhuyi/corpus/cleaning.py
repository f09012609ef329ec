"""Skipping pairs that would harm training, and accounting for each."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from zhuyi.corpus.readers import Pair
from zhuyi.errors import require
from zhuyi.text.languages import DENSE
from zhuyi.text.sentences import normalize

BLANK, TOO_LONG, LOPSIDED = "with a blank side", "too long", "with an extreme length ratio"
LONGEST_PIECE = 16  # characters, in SentencePiece
EXAMPLES = 3


class Report:
    def __init__(self, name: str, read: int = 0) -> None:
        self.name, self.read = name, read
        self.skipped: Counter[str] = Counter()
        self.unspelled: list[Pair] = []  # kept, though an imported vocabulary lacks a character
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
        if self.unspelled:
            first = self.unspelled[0]
            lines.append(
                f"  {len(self.unspelled):,} have characters that the vocabulary cannot spell, so "
                f"the model cannot learn them. The first is {first.file} line {first.line}."
            )
        return "\n".join(lines)


def letters(text: str) -> int:
    """A length that is comparable between scripts."""
    return len(text) if text.isascii() else len(text) + 2 * len(DENSE.findall(text))


def fault(source: str, target: str, max_length: int) -> str | None:
    if not source or not target:
        return BLANK
    for side in source, target:  # sure to be too many tokens, whatever the vocabulary
        if len(side) > LONGEST_PIECE * max_length or side.count(" ") >= max_length:
            return TOO_LONG
    shorter, longer = sorted([letters(source), letters(target)])
    return LOPSIDED if longer > 4 * shorter + 20 else None


def clean(pairs: Iterable[Pair], max_length: int, report: Report) -> list[Pair]:
    kept = []
    for pair in pairs:
        report.read += 1
        source, target = normalize(pair.source), normalize(pair.target)
        if reason := fault(source, target, max_length):
            report.skip(pair, reason)
        else:
            kept.append(Pair(source, target, pair.file, pair.line))
    report.require_pairs()
    return kept
