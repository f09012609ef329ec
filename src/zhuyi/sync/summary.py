"""The lock's records give a table of each language's state, and a list of what to review."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from zhuyi.store.lock import APPROVED, DRAFT, MISSING, NOTE, REMOVED, REVISED, UNSURE, Entry, Record

COLUMNS = "approved", "drafted", "doubtful", "out of date", "missing"
GONE = "gone"  # in place of the digest of a source that was deleted
# After drafts with a warning, a report has these in order.
_URGENCY = {REVISED: 1, REMOVED: 2, APPROVED: 3, DRAFT: 4, UNSURE: 5, MISSING: 6}


def _column(entry: Entry) -> str | None:
    if entry.is_stale:
        return "out of date"
    if not entry.has_words or entry.state in (NOTE, REMOVED):
        return None
    if entry.state == MISSING:
        return "missing"
    if entry.warnings or entry.remark or entry.state == UNSURE:
        return "doubtful"
    return "approved" if entry.state == APPROVED else "drafted"


def _entries(records: Iterable[Record]) -> Iterator[tuple[Record, Entry]]:
    return ((r, entry) for r in records if r.digests[0] != GONE for entry in r.entries)


def table(records: Collection[Record], languages: Sequence[str]) -> str:
    """Return a row for each language, in which each text unit counts once."""
    counts = Counter((record.languages[1], _column(entry)) for record, entry in _entries(records))
    rows = [["", *COLUMNS], *([to, *(f"{counts[to, c]:,}" for c in COLUMNS)] for to in languages)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([r[0].ljust(widths[0]), *map(str.rjust, r[1:], widths[1:])]) for r in rows
    )


def stale(records: Iterable[Record]) -> list[str]:
    """Return a line for each file with parts that were left alone when their sources changed."""
    counts = Counter(record.target for record, entry in _entries(records) if entry.is_stale)
    return [f"{name}: {count:,} out of date, to update by hand" for name, count in counts.items()]


def warnings(records: Iterable[Record]) -> Counter[str]:
    return Counter(name for _, entry in _entries(records) for name in entry.warnings)


def to_review(
    records: Collection[Record], line_of: Callable[[Record, Entry], int | None] = lambda *_: None
) -> list[dict[str, Any]]:
    """Return the lines of a report, the most doubtful first."""
    found = [
        (record, entry)
        for record, entry in _entries(records)
        if entry.state == REMOVED or _column(entry) not in ("approved", None) or entry.remark
    ]
    found.sort(key=lambda each: _rank(each[1]))
    lines = [
        {
            "file": record.target,
            "line": line_of(record, entry) if entry.is_translated else None,
            "language": record.languages[1],
            "state": "out of date" if entry.is_stale else entry.state,
            "key": entry.key,
            "confidence": entry.confidence,
            "warnings": entry.warnings,
            "remark": entry.remark,
            "source": entry.source if entry.has_words else "",
            "text": entry.target if entry.has_words or entry.state == REMOVED else "",
            "previous": dict(zip(("source", "text"), entry.previous, strict=False)) or None,
        }
        for record, entry in found
    ]
    left = (record for record in records if record.digests[0] == GONE)
    return lines + [
        {"file": r.target, "language": r.languages[1], "state": "no source"} for r in left
    ]


def _rank(entry: Entry) -> tuple[int, float]:
    is_urgent = entry.warnings or entry.is_stale
    return 0 if is_urgent else _URGENCY[entry.state], 0.0 if entry.is_stale else entry.confidence
