"""Telling the user which translations need a look: warnings as they come, and a report."""

import json
import logging
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from zhuyi.translation.results import WARNINGS, Translation

SHOWN = 10  # warnings of each kind; the rest are counted

# JSON lets these stand in a string, but many readers take them for line ends.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}

log = logging.getLogger("zhuyi")


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)


class Review:
    def __init__(self, records: BinaryIO | None) -> None:
        self._counts, self._units = Counter[str](), 0
        # The report is sorted, so its lines wait in a file and only their keys are in memory.
        self._records, self._confidences, self._offsets = records, array("d"), array("q")

    def note(self, file: str, line: int, translation: Translation) -> None:
        self._units += 1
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
