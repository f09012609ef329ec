"""A run's changes are made all or not at all, so that the lock is always true of the files.

They wait in a hidden folder. One renaming makes that the journal, which is then carried out, by
this run or else by the next.
"""

import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path

from zhuyi.base.files import replacing, write_whole
from zhuyi.errors import ZhuyiError
from zhuyi.store.lock import Record, Records, digest, lock_text, read_lock
from zhuyi.sync.project import Project

CHANGES, RECORDS = "changes.json", "records.lock"

Key = tuple[str, str]


def journal_of(project: Project) -> Path:
    return project.path.with_name(f".{project.path.stem}-sync")


class Changes:
    """These changes wait in `folder`. Each is of one source in one language."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._records = folder, Records()
        self._changes = list[dict[str, object]]()

    def __bool__(self) -> bool:
        return bool(self._changes)

    def add(
        self,
        record: Record | None,
        old: Key | None,
        content: bytes | None = None,
        found: dict[str, str | None] | None = None,
    ) -> None:
        """Have `record` take the place of the `old` one, and its target get the new `content`.

        `found` maps files to the digests that they must still have, or to None if they must not
        exist. All of them but the record's target are deleted.
        """
        if content is not None:
            write_whole(self._folder / str(len(self._changes)), content)
        key = record and (record.file, record.languages[1])
        if key and record:
            self._records[key] = record
        change = {"new": key, "old": old, "found": found or {}, "writes": content is not None}
        self._changes.append(change)  # type: ignore[arg-type]

    def commit(self, project: Project) -> None:
        write_whole(self._folder / RECORDS, lock_text(self._records))
        write_whole(self._folder / CHANGES, json.dumps(self._changes))
        write_whole(self._folder / ".gitignore", "*\n")
        self._folder.rename(journal_of(project))


def carry_out(project: Project, records: Records) -> int:
    """Make the journal's changes, if there is one, in the files and in `records`.

    Return how many were passed over, as a person has edited their files in the meantime.
    """
    journal, passed_over = journal_of(project), 0
    if (journal / CHANGES).exists():
        new = read_lock(journal / RECORDS)
        try:
            for number, change in enumerate(json.loads((journal / CHANGES).read_bytes())):
                record = new[*change["new"]] if change["new"] else None
                staged = journal / str(number) if change["writes"] else None
                if not _change_files(project, record, staged, change["found"]):
                    passed_over += 1
                    continue
                records.pop((*change["old"],) if change["old"] else ("", ""), None)
                records |= {(record.file, record.languages[1]): record} if record else {}
        except (LookupError, TypeError, AttributeError, json.JSONDecodeError):
            raise ZhuyiError(f"{journal} is damaged. Delete it, and run again.") from None
        write_whole(project.file(project.lock.name), lock_text(records))
        (journal / CHANGES).unlink()
    with suppress(FileNotFoundError):
        shutil.rmtree(journal)
    return passed_over


def _change_files(
    project: Project, record: Record | None, staged: Path | None, found: dict[str, str | None]
) -> bool:
    """Write and delete one change's files, unless one was edited. It can be done again."""
    target = record and record.target

    def is_as_found(name: str) -> bool:
        path = project.file(name)
        now = digest(path.read_bytes()) if path.exists() else None
        if now in (found[name], record.digests[1] if record and name == target else None):
            return True
        logging.getLogger("zhuyi").warning("%s was edited during the run, and was kept", name)
        return False

    is_done = staged and not staged.exists()
    if not (is_done or all(map(is_as_found, found))):
        return False
    if record and staged and not is_done:
        path, source = project.file(record.target), project.file(record.file)
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists() and source.exists()
        with replacing(path.resolve(), source.stat().st_mode & 0o777 if is_new else None) as file:
            file.write(staged.read_bytes())
        staged.unlink()
    for name in found:
        if name != target and is_as_found(name):
            project.file(name).unlink(missing_ok=True)
    return True
