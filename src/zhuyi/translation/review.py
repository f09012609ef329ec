"""A review tells the user which translations need a look: in warnings, totals and a report."""

import json
import logging
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from zhuyi.errors import require
from zhuyi.translation.results import WARNINGS, Translation

SHOWN = 10  # warnings of each kind; the rest are counted
ANY = "any"  # in --fail-on, for every warning

# JSON lets these stand in a string, but many readers take them for line ends.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}

log = logging.getLogger("zhuyi")


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)


class Review:
    """A review takes note of every text unit of a job. One that has any warning is doubtful."""

    def __init__(self, records: BinaryIO | None) -> None:
        self._counts, self._units, self._doubtful = Counter[str](), 0, 0
        # The report is sorted, so its lines wait in a file and only their keys are in memory.
        self._records, self._confidences, self._offsets = records, array("d"), array("q")

    def note(self, file: str, line: int, translation: Translation) -> None:
        self._units += bool(translation.source.strip())
        self._doubtful += bool(translation.warnings)
        for code, message in translation.warnings.items():
            self._counts[code] += 1
            if self._counts[code] <= SHOWN:
                log.warning("%s: %s", f"{file}, line {line}" if file else f"line {line}", message)
        if self._records and translation.source.strip():
            self._confidences.append(translation.confidence)
            self._offsets.append(self._records.tell())
            record = {
                "file": file,
                "line": line,
                "confidence": round(translation.confidence, 4),
                "warnings": translation.warnings,
                "matches": [*map(vars, translation.matches)],
                "source": translation.source,
                "text": translation.text,
            }
            self._records.write(f"{json_line(record)}\n".encode())

    def sum_up(self) -> None:
        for code, count in self._counts.items():
            if count > SHOWN:
                counts = f"{count:,} of {self._units:,} lines, of which {SHOWN} are named above"
                log.warning("%s: %s", counts, WARNINGS[code])

    def verdict(self, report: str | None) -> str:
        """Return the line that says how many units are doubtful, and how to list them."""
        line = f"Doubtful: {self._doubtful:,} of {self._units:,} text units."
        if not self._doubtful:
            return line
        if report:
            return f"{line} They come first in {report}."
        return f"{line} To list them, add --report review.jsonl."

    def fail_on(self, names: Collection[str]) -> None:
        """Raise if any of these warnings was given. Call it once all output is written."""
        found = [f"{name} ({n:,})" for name, n in self._counts.items() if {name, ANY} & {*names}]
        require(not found, f"The translation is written, but --fail-on found: {', '.join(found)}.")

    def write_report(self, report: BinaryIO) -> None:
        import numpy as np

        assert self._records
        for unit in np.argsort(self._confidences, kind="stable"):
            self._records.seek(self._offsets[unit])
            report.write(self._records.readline())


@contextmanager
def reviewing(report: BinaryIO | None = None) -> Iterator[Review]:
    if report is None:
        yield (review := Review(None))
    else:
        from tempfile import TemporaryFile

        with TemporaryFile() as records:
            yield (review := Review(records))
            review.write_report(report)
    review.sum_up()
