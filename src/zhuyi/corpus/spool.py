"""A corpus read and cleaned once, into a file that later passes can read quickly."""

import hashlib
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhuyi.base.files import file_digest, replacing, write_whole
from zhuyi.corpus.cache import Entry, cached, existing
from zhuyi.corpus.cleaning import Report, clean, letters
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import Files, read_corpus
from zhuyi.corpus.survey import Survey

PAIRS, SOURCES = "pairs.tsv", "sources.crc32"
BLOCK = 10_000
EDITION = 4  # raise it when reading, cleaning or the survey changes its results


class Spool:
    """A cleaned corpus in the cache, with its counts, its alphabet and its report."""

    def __init__(self, entry: Entry) -> None:
        self._folder, facts = entry
        self.key, self._files = entry.folder.name, facts["files"]
        self.count: int = facts["count"]
        self.counts: list[int] = facts.get("counts", [self.count])  # of each corpus that it joins
        self.digest: str = facts["digest"]  # of the text alone, wherever it came from
        self.report: str = facts["report"]
        self.warnings: list[str] = facts["warnings"]
        self.alphabet: str = facts["alphabet"]
        self.letters: list[int] = facts["letters"]  # of each side

    def pairs(self, chosen: Iterable[object] | None = None) -> Iterator[Pair]:
        with (self._folder / PAIRS).open("rb") as file:
            for line in file if chosen is None else compress(file, chosen):
                source, target, origin, number = line.decode().split("\t")
                yield Pair(source, target, self._files[int(origin)], int(number))

    def source_hashes(self) -> NDArray[np.uint32]:
        return np.fromfile(self._folder / SOURCES, np.uint32)


def spool(
    cache: Path,
    name: str,
    corpora: list[list[Files]],
    options: CorpusOptions,
    max_letters: int,
    valid: Spool | None = None,
    *,
    begun_with: str | None = None,
    surveyed: bool = True,
) -> Spool:
    """Read and clean a corpus into the cache, or reuse the entry for files of this content.

    `begun_with` is the digest of the text that a stopped run began with. If an earlier edition read
    these same files as that text, it is used, so that a corrected reader does not strand the run.
    Failing that, it is read as the first editions did: without inline codes or lopsided pairs.
    """

    def make(folder: Path, plain: bool = False) -> dict[str, Any]:
        report, readers = Report(name), [read_corpus(found, options) for found in corpora]
        counts: list[int] = []
        any_ratio = not (options.is_translation or plain)

        def in_turn() -> Iterator[Pair]:
            for reader in readers:
                counts.append(0)
                yield from map(Pair.without_codes, reader) if plain else reader

        def counted(pairs: Iterable[Pair]) -> Iterator[Pair]:
            for pair in pairs:
                counts[-1] += 1
                yield pair

        survey = Survey(options, valid.pairs() if valid else []) if surveyed else None
        pairs = survey.watching(in_turn()) if survey else in_turn()
        facts = _write(folder, counted(clean(pairs, report, max_letters, any_ratio)), survey)
        facts["counts"] = counts
        return facts | {"report": str(report), "warnings": [*survey.warnings()] if survey else []}

    digests = [(path, file_digest(path)) for found in corpora for files in found for path in files]
    inputs = name, digests, options, max_letters, valid and valid.key
    # The first edition's key had no number.
    editions: list[tuple[object, ...]] = [inputs]
    editions += [(*inputs, surveyed, edition) for edition in range(2, EDITION)]
    editions += [(*inputs, surveyed, EDITION, [len(found) for found in corpora])]
    for edition in editions:
        if (entry := existing(cache, "text", edition)) and entry.facts["digest"] == begun_with:
            return Spool(entry)
    entry = cached(cache, "text", editions[-1], make)
    if begun_with and entry.facts["digest"] != begun_with:
        plain = cached(cache, "text", (*editions[-1], "plain"), partial(make, plain=True))
        entry = plain if plain.facts["digest"] == begun_with else entry
    return Spool(entry)


def spool_pairs(cache: Path, kind: str, inputs: Any, pairs: Callable[[], Iterable[Pair]]) -> Spool:
    """Write pairs that are already clean into the cache, under the key `inputs`."""

    def make(folder: Path) -> dict[str, Any]:
        return _write(folder, pairs(), None) | {"report": "", "warnings": []}

    return Spool(cached(cache, kind, inputs, make))


def _write(folder: Path, pairs: Iterable[Pair], survey: Survey | None) -> dict[str, Any]:
    """Write clean pairs, which hold no tab or line break, and return the facts about them."""
    digest, alphabet, hashes, stream = hashlib.sha256(), set[str](), array("I"), iter(pairs)
    files, sizes = dict[str, int](), [0, 0]
    with replacing(folder / PAIRS) as file:
        while block := list(islice(stream, BLOCK)):
            lines = []
            for pair in block:
                if survey:
                    survey.add(pair)
                hashes.append(zlib.crc32(pair.source.encode()))
                origin = files.setdefault(pair.file, len(files))
                lines.append(f"{pair.source}\t{pair.target}\t{origin}\t{pair.line}\n")
            file.write("".join(lines).encode())
            digest.update("".join(f"{pair.source}\t{pair.target}\n" for pair in block).encode())
            for side, text in enumerate(map("".join, islice(zip(*block, strict=True), 2))):
                codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
                alphabet.update(map(chr, np.flatnonzero(np.bincount(codes))))
                sizes[side] += letters(text)
    write_whole(folder / SOURCES, hashes.tobytes())
    return {
        "count": len(hashes),
        "digest": digest.hexdigest(),
        "alphabet": "".join(sorted(alphabet)),
        "letters": sizes,
        "files": list(files),
    }
