"""An index holds a memory's entries, with a sorted list of which words each has.

A large one is kept in the user's cache folder and mapped from there.
"""

import os
import re
import shutil
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from logging import getLogger
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from zhuyi.base.files import file_digest, user_cache
from zhuyi.corpus.cache import cached
from zhuyi.corpus.cleaning import Report
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import corpus_files
from zhuyi.errors import ZhuyiError
from zhuyi.languages import UNSPACED
from zhuyi.text.sentences import normalize, normalize_source, split_sentences
from zhuyi.translation.resources import Part
from zhuyi.translation.resources.entries import counted_entries

VERSION = 3  # raise it when an index would come out differently
MAX_PAIRS = 10_000_000  # of one corpus
WORTH_KEEPING = 1 << 20  # bytes of files
KEPT = 8  # indexes in the cache; those used longest ago go
BUDGET = 3000  # entries that are looked at for one sentence, by its rarest words

# What two texts may differ in and still match: numbers, placeholders, code and link targets.
# A pattern that begins with a set of characters is searched for twice as fast.
VARIABLE = re.compile(
    r"""[\d%{$`\]] (?: (?<=\d) \d*(?:[.,]\d+)*
    | (?<=%) (?:(?:\d+\$|\(\w+\))?[-+#0-9.]{0,9}l{0,2}[A-Za-z@] | \d)
    | (?<=\{) [^{}\s]{0,99}\} | (?<=\$) [A-Za-z_]\w*
    | (?<=`) [^`]{1,200}` | (?<=\]) \([^()\s]{1,999}\) )""",
    re.VERBOSE,
)
_WORD = re.compile(rf"{UNSPACED.pattern}|[^\W\u3000-\u9fff]+")
_SEVERAL = re.compile(r"[.!?。！？](?: [A-Z`\[*]|(?<=[。！？]).)")
_ONLY_WORDS = bytes(c if chr(c).isalnum() or c == 95 else 32 for c in range(128)).lower() + bytes(
    128
)


def pattern_of(text: str) -> str:
    return VARIABLE.sub("\0", text)


def words_of(pattern: str) -> list[bytes]:
    """Return the words in lower case. A Han character counts as one."""
    if pattern.isascii():
        return pattern.encode().translate(_ONLY_WORDS).split()
    return [word.encode() for word in _WORD.findall(pattern.lower())]


def _keys(pattern: str) -> set[int]:
    words = words_of(pattern)
    if not pattern.isascii() and UNSPACED.search(pattern):  # single characters are too common
        words = [*map(bytes.__add__, words, words[1:])] or words
    return set(map(crc32, words))


def _whole_key(pattern: str) -> int:
    return crc32(b"\1" + pattern.encode())


class Index:
    def __init__(self, arrays: dict[str, NDArray[Any]], files: list[str]) -> None:
        self._text, self._ends, self._files = arrays["text"].data, arrays["ends"], files
        self._postings = arrays["postings"]  # a key in the high half, an entry's number in the low

    def entry(self, number: int) -> Pair:
        record = str(self._text[self._ends.item(number) : self._ends.item(number + 1)], "utf-8")
        file, line, source, target = record.split("\t", 3)
        return Pair(source, target, self._files[int(file)], int(line))

    def _ranges(self, keys: Iterable[int]) -> list[tuple[int, int]]:
        low = np.fromiter(keys, np.uint64) << np.uint64(32)
        starts, ends = self._postings.searchsorted([low, low | np.uint64(0xFFFFFFFF)]).tolist()
        return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]

    def with_pattern(self, pattern: str) -> Iterator[Pair]:
        """Yield the entries whose whole source may have this pattern, the latest first."""
        for start, end in self._ranges([_whole_key(pattern)]):
            for posting in self._postings[start:end][::-1]:
                yield self.entry(int(posting) & 0xFFFFFFFF)

    def sharing_words(self, pattern: str, count: int) -> list[Pair]:
        """Return the entries that share the most of the pattern's rare words, the latest first."""
        lists, weights, room = list[NDArray[np.uint64]](), [], BUDGET
        for start, end in sorted(self._ranges(sorted(_keys(pattern))), key=lambda r: r[1] - r[0]):
            if end - start > room and lists:
                break
            lists.append(self._postings[max(start, end - room) : end])
            weights.append(np.log(1 + len(self._ends) / (end - start)))
            room -= end - start
        if not lists:
            return []
        numbers, places = np.unique(np.concatenate(lists).astype(np.uint32), return_inverse=True)
        scores = np.bincount(places, np.repeat(weights, [*map(len, lists)]))
        best = np.sort(numbers[scores.argsort(kind="stable")[-count:]])
        return [*map(self.entry, best[::-1].tolist())]


def open_index(part: Part, options: CorpusOptions) -> Index:
    paths = (
        [p for files in corpus_files(part, options) for p in files] if isinstance(part, str) else []
    )
    if sum(path.stat().st_size for path in paths) < WORTH_KEEPING:
        arrays, facts = _build(part, options)
    else:
        arrays, facts = _from_cache(part, options, paths)
    if facts["skipped"]:
        getLogger("zhuyi").warning("%s", facts["skipped"])
    return Index(arrays, facts["files"])


def _from_cache(
    part: Part, options: CorpusOptions, paths: list[Path]
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    def make(folder: Path) -> dict[str, Any]:
        arrays, facts = _build(part, options)
        for name, values in arrays.items():
            np.save(folder / name, values)
        return facts

    cache = user_cache("memories")
    try:
        cache.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's text
    except OSError as error:
        getLogger("zhuyi").warning("the memory is read anew at each start: %s", error)
        return _build(part, options)
    inputs = VERSION, [(path, file_digest(path)) for path in paths], options
    folder, facts = cached(cache, "index", inputs, make, verify=True)
    os.utime(folder)
    others = [path for path in cache.iterdir() if path.is_dir() and not path.suffix]
    for old in sorted(others, key=lambda path: path.stat().st_mtime)[:-KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return {p.stem: np.asarray(np.load(p, mmap_mode="r")) for p in folder.glob("*.npy")}, facts


def _build(part: Part, options: CorpusOptions) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    text, ends, keys, counts = bytearray(), array("q", [0]), array("I"), array("I")
    report, files = Report("Memory"), dict[str, int]()
    for pair in counted_entries([part], options, report):
        if report.read > MAX_PAIRS:
            raise ZhuyiError(f"A memory has at most {MAX_PAIRS:,} pairs. Split {pair.file}.")
        place = f"{files.setdefault(pair.file, len(files))}\t{pair.line}"
        for source, target, own in chain(_records(pair.without_codes(), options), _coded(pair)):
            text += f"{place}\t{source}\t{target}".encode()
            ends.append(len(text))
            keys.extend(own)
            counts.append(len(own))
    postings = np.frombuffer(keys, np.uint32).astype(np.uint64)
    postings <<= np.uint64(32)
    postings |= np.arange(len(counts), dtype=np.uint32).repeat(counts)
    postings.sort()
    arrays = {"text": np.frombuffer(text, np.uint8), "ends": np.array(ends), "postings": postings}
    return arrays, {"files": [*files], "skipped": str(report) if report.skipped else ""}


def _coded(pair: Pair) -> Iterator[tuple[str, str, set[int]]]:
    """Yield the forms of an entry that have its inline codes. Only an exact match finds them."""
    for source, target in (pair[:2], pair.neutral) if pair.neutral else ():
        source = normalize_source(source)
        yield source, normalize(target), {_whole_key(pattern_of(source))}


def _records(pair: Pair, options: CorpusOptions) -> Iterator[tuple[str, str, set[int]]]:
    """Yield texts with their keys: the entry by its pattern, and its sentences by their words."""
    lines = [side.strip().split("\n") for side in pair[:2]] if "\n" in pair.source else [[], []]
    if len(lines[0]) == len(lines[1]) > 1:  # a catalog's message is translated line by line
        for source, target in zip(*lines, strict=True):
            if source.strip() and target.strip():
                yield from _records(pair._replace(source=source, target=target), options)
        return
    source, target = normalize_source(pair.source), pair.target.strip()
    target = normalize(target) if "\n" in target or "\r" in target else target
    pattern = pattern_of(source)
    if _SEVERAL.search(source) and _SEVERAL.search(target):
        sources = [*split_sentences(source, options.source)]
        targets = [*split_sentences(normalize_source(target), options.target)]
        if len(sources) == len(targets) > 1:
            yield source, target, {_whole_key(pattern)}
            for first, second in zip(sources, targets, strict=True):
                yield first.strip(), second.strip(), _keys(pattern_of(first))
            return
    yield source, target, _keys(pattern) | {_whole_key(pattern)}
