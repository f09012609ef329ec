"""A project's lock holds what each source and its translation said when they were last in step.

    zhuyi.lock 1
    # 3f
    {"file": "docs/en/tea.md", "from": "en", "to": "de", "target": "docs/de/tea.md", ...}
    ["approved", "Heading", "Tea", "Tee", {"pairs": [[0, 3, 0, 3]]}]
    ["draft", "Paragraph", "Boil it.", "Koche es.", {"confidence": 0.81}]

Git finds a conflict wherever two branches add lines at one place. So the records are spread by
their files' names over 256 headings, which are always there.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from zhuyi.errors import ZhuyiError, require

FORMAT = 1
HEADINGS = 256

# These are the states of a part that has a translation.
DRAFT = "draft"  # all of it is as Zhuyi wrote it
REVISED = "revised"  # Zhuyi has rewritten a person's translation, or some of it
APPROVED = "approved"  # a person wrote, edited or approved it
# These are of a part that has none that Zhuyi knows of.
MISSING = "missing"
UNSURE = "unsure"  # the target has text in its place that may be its translation
# These are of text that has no source.
NOTE = "note"  # only the target has it
REMOVED = "removed"  # its source went, and the report has it until the file is approved
STATES = DRAFT, REVISED, APPROVED, MISSING, UNSURE, NOTE, REMOVED


class Entry(NamedTuple):
    """An entry is one part of a source with its translation. `sync.parts.Part` has like names."""

    state: str
    key: str
    source: str
    target: str
    has_words: bool = True  # if not, `source` and `target` are digests
    markup: str = ""  # of the source
    labels: str = ""  # of the target
    confidence: float = 1.0
    warnings: Sequence[str] = ()
    remark: str = ""  # why a reviewer should look at it
    is_stale: bool = False  # its source has changed, and the target was left alone
    previous: Sequence[str] = ()  # the source and a person's translation, before a change
    # The offsets of each sure pair of sentences, in `source` and then in `target`, once known.
    pairs: Sequence[Sequence[int]] | None = None

    @property
    def is_translated(self) -> bool:
        return self.state in (DRAFT, REVISED, APPROVED)

    def sentence_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield what people wrote or approved of it, as a model can learn that."""
        for a, b, c, d in self.pairs or () if self.state in (APPROVED, REMOVED) else ():
            yield self.source[a:b], self.target[c:d]


class Record(NamedTuple):
    """A record is all that is known of one target file."""

    file: str  # its source
    languages: tuple[str, str]
    target: str
    digests: tuple[str, str]  # of the two files, while the entries are true of them
    is_untouched: bool  # nobody else has changed a byte of the target, or approved it
    entries: list[Entry]
    is_merged: bool = False  # it has the entries of two branches, of which the files have one


Records = dict[tuple[str, str], Record]  # by source file and target language


def lock_path(project: Path) -> Path:
    return project.with_suffix(".lock")


def digest(content: bytes) -> str:
    """Return a short checksum that git's changing of line ends does not change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def read_lock(path: Path) -> Records:
    """Return the records, or none if there is no lock."""
    lines = path.read_bytes().decode("utf-8-sig", "replace").split("\n") if path.exists() else []
    records, entries = Records(), None
    for number, line in enumerate(lines, 1):
        try:
            if line.startswith("[") and entries is not None:
                entries.append(_entry(*json.loads(line)))
            elif line.startswith("{"):
                record = _record(json.loads(line))
                if other := records.get(key := (record.file, record.languages[1])):
                    record = other._replace(digests=("", ""), is_untouched=False, is_merged=True)
                records[key], entries = record, record.entries
            elif line.startswith("zhuyi.lock "):
                is_known = int(line.split()[1]) <= FORMAT
                require(is_known, f"{path} was written by a later Zhuyi. Upgrade Zhuyi.")
            elif line.startswith(("<<<<<<<", "=======", "|||||||", ">>>>>>>")):
                raise ZhuyiError(
                    f"{path}, line {number}: a merge left conflict marks. Delete the lines that "
                    "are marks, keep the lines of both sides, and run `zhuyi sync` again."
                )
            elif line.strip() and not line.startswith("#"):
                raise ValueError
        except ZhuyiError:
            raise
        except (ValueError, TypeError, LookupError, RecursionError):
            raise ZhuyiError(
                f"{path}, line {number}: damaged. Restore the file from git. Or delete it: the "
                "next run then adopts every translation as a person's, and changes none."
            ) from None
    return records


def lock_text(records: Records) -> bytes:
    headings = defaultdict[int, list[str]](list)
    for (file, _), record in sorted(records.items()):
        head = {"file": file, "from": record.languages[0], "to": record.languages[1]}
        rest = {"digests": record.digests, "untouched": record.is_untouched}
        lines = [_dumps(head | {"target": record.target} | rest), *map(_line, record.entries), ""]
        headings[crc32(file.encode(errors="replace")) % HEADINGS] += lines
    lines = [line for n in range(HEADINGS) for line in (f"# {n:02x}", *headings[n])]
    return "\n".join([f"zhuyi.lock {FORMAT}", *lines, ""]).encode(errors="backslashreplace")


_dumps = json.JSONEncoder(ensure_ascii=False).encode


def _line(entry: Entry) -> str:
    more = zip(Entry._field_defaults.items(), entry[4:], strict=True)
    return _dumps([*entry[:4], {name: value for (name, usual), value in more if value != usual}])


def _record(head: dict[str, Any]) -> Record:
    file, source, to, target = (head[name] for name in ("file", "from", "to", "target"))
    old, new = head["digests"]
    "".join([file, source, to, target, old, new])  # raises for any other type
    return Record(file, (source, to), target, (old, new), head["untouched"] is True, [])


def _entry(state: str, key: str, source: str, target: str, more: dict[str, Any]) -> Entry:
    entry = Entry(state, key, source, target, **more)
    "".join([key, source, target, entry.markup, entry.remark, *entry.warnings, *entry.previous])
    is_right = state in STATES and 0 <= entry.confidence <= 1 and len(entry.previous) in (0, 2)
    if not is_right or any([*map(type, pair)] != [int] * 4 for pair in entry.pairs or ()):
        raise ValueError
    if entry.warnings or entry.previous or entry.pairs == []:  # as they were before JSON had them
        pairs = () if entry.pairs == [] else entry.pairs
        entry = entry._replace(
            warnings=(*entry.warnings,), previous=(*entry.previous,), pairs=pairs
        )
    return entry
