"""A project is a corpus of what people wrote or approved in it, as of its last `zhuyi sync`."""

from collections.abc import Iterator
from pathlib import Path

from zhuyi.corpus.pairs import CorpusOptions, MissingLanguageError, Pair
from zhuyi.errors import require
from zhuyi.languages import same_language
from zhuyi.store.lock import APPROVED, lock_path, read_lock


def lock_of(project: Path) -> Path:
    lock = lock_path(project)
    require(lock.is_file(), f"{project} has no {lock.name} yet. Run `zhuyi sync` first.")
    return lock


def read_approved(lock: Path, options: CorpusOptions) -> Iterator[Pair]:
    """Yield each pair once, in either direction. Its line is its number in its file."""
    records, wanted, seen = read_lock(lock).values(), options[:2], set[tuple[str, str]]()
    steps = {
        languages: step
        for languages in {record.languages for record in records}
        for step in (-1, 1)
        if all(map(same_language, languages[::step], wanted))
    }
    if not steps:
        found = sorted({language for record in records for language in record.languages})
        raise MissingLanguageError(str(lock), options, found)
    for record in (each for each in records if each.languages in steps):
        approved = (entry for entry in record.entries if entry.state == APPROVED)
        for number, pair in enumerate((p for e in approved for p in e.sentence_pairs()), 1):
            if pair not in seen:
                seen.add(pair)
                source, target = pair[:: steps[record.languages]]
                yield Pair(source, target, record.target, number)
