"""These checks find files whose two sides are swapped, copied or out of step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

from babel import Locale

from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.shifts import Shift, ShiftFinder
from zhuyi.languages import are_two_languages, base_language, main_script, usual_script

SPREAD = 50  # pairs, from all over a block, that show its languages
IDENTIFIED, SURE = 3000, 0.5  # characters that the identifier reads, and how sure it must be
NAMED = 3  # files with one kind of fault


class SwapJudge:
    """Finds swapped sides by script, or else by a language identifier (a second, and 100 MB)."""

    def __init__(self, options: CorpusOptions) -> None:
        self._languages = options.source, options.target

    @cached_property
    def _identifier(self) -> Any:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def swapped(self, pairs: Sequence[Pair]) -> str | None:
        sample = pairs[:: len(pairs) // SPREAD + 1]
        texts = ["\n".join(p.source for p in sample), "\n".join(p.target for p in sample)]
        (source, target), usual = self._languages, [*map(usual_script, self._languages)]
        if usual[0] != usual[1]:
            if [*map(main_script, texts)] == usual[::-1]:
                return f"'{source}' is in {usual[1]} script and '{target}' in {usual[0]}"
            return None
        others = [base_language(target), base_language(source)]
        if are_two_languages(source, target) and [*map(self.language_of, texts)] == others:
            names = [Locale("en").languages.get(code, code) for code in others]
            return f"'{source}' reads as {names[0]} and '{target}' as {names[1]}"
        return None

    def language_of(self, text: str) -> str | None:
        """Return the language that a text reads as, or None if the identifier is not sure."""
        found, confidence = self._identifier.classify(text[:IDENTIFIED])
        return found if confidence >= SURE else None


@dataclass
class _File:
    name: str
    pairs: int = 0
    copies: int = 0
    swap: str | None = None
    shifts: ShiftFinder = field(default_factory=ShiftFinder)


class SideChecks:
    """Collects warnings about each file of a corpus, from its pairs a block at a time."""

    def __init__(self, options: CorpusOptions, judge: SwapJudge, sides: str = "sides") -> None:
        self._judge, self._sides = judge, sides
        # From en-US to en-GB, most sentences rightly stay as they are.
        self._one_language = not options.is_translation
        self._file: _File | None = None
        self._faults: dict[str, list[str]] = {"swapped": [], "copied": [], "shifted": []}

    def add(self, block: Sequence[Pair]) -> None:
        for name, group in groupby(block, key=lambda pair: pair.file):
            if not self._file or self._file.name != name:
                self._close()
                self._file = _File(name)
            file, pairs = self._file, list(group)
            file.shifts.add(pairs)
            pairs = [pair for pair in pairs if pair.source.strip() and pair.target.strip()]
            if pairs and not file.swap and (how := self._judge.swapped(pairs)):
                place = f"{name}, by line {pairs[-1].line}," if file.pairs else name
                file.swap = f"in {place} the {self._sides} look swapped: {how}"
            file.pairs += len(pairs)
            file.copies += sum(pair.source == pair.target for pair in pairs)

    def _close(self) -> None:
        file, self._file = self._file, None
        if not file or not file.pairs:
            return
        if file.swap:
            self._faults["swapped"].append(f"{file.swap}. Swap the files, or give --columns 2,1")
        if file.copies == file.pairs or (not self._one_language and 2 * file.copies > file.pairs):
            self._faults["copied"].append(
                f"in {file.name} {file.copies:,} of {file.pairs:,} pairs have the same text on "
                "both sides. Check that it is translated, and that the right columns are read"
            )
        if shift := file.shifts.first_shift():
            self._faults["shifted"].append(
                f"in {file.name} the {self._sides} look shifted {_where(shift)}. "
                "Look near that start for a line that one side lacks or has split"
            )

    def warnings(self) -> Iterator[str]:
        self._close()
        for fault, messages in self._faults.items():
            yield from messages[:NAMED]
            if len(messages) > NAMED:
                yield f"the {self._sides} look {fault} in {len(messages):,} files in all"


def _where(shift: Shift) -> str:
    distance = "1 line" if abs(shift.offset) == 1 else f"{abs(shift.offset)} lines"
    way = "below" if shift.offset > 0 else "above"
    return (
        f"from about line {shift.first} to line {shift.last}: "
        f"each translation stands {distance} {way} its source"
    )
