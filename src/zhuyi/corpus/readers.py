"""These functions find the files that a CORPUS argument names, and read their pairs."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from glob import escape, iglob
from itertools import chain
from pathlib import Path

from zhuyi.base.files import extension
from zhuyi.base.lines import read_lines
from zhuyi.corpus.formats import bilingual, memories, projects, records, tables, workbooks
from zhuyi.corpus.pairs import Corpora, CorpusName, CorpusOptions, MissingLanguageError, Pair
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import same_language

READERS: dict[str, Callable[[Path, CorpusOptions], Iterator[Pair]]] = {
    "tsv": tables.read_tsv,
    "csv": tables.read_csv,
    "xlsx": workbooks.read_xlsx,
    **dict.fromkeys(["jsonl", "ndjson", "json"], records.read_json_lines),
    "tmx": memories.read_tmx,
    "tbx": memories.read_tbx,
    **dict.fromkeys(["xlf", "xliff", "sdlxliff", "mqxliff"], bilingual.read_xliff),
    "po": bilingual.read_po,
}
SAVE_AS = {"xls": "xlsx", "ods": "xlsx", "numbers": "xlsx", "mo": "PO"}
SAVE_AS |= {"sdltm": "TMX", "sdltb": "TBX"}

Files = tuple[Path, ...]  # one file of pairs, or a file for each language

log = logging.getLogger("zhuyi")


def read_pairs(corpora: Corpora, options: CorpusOptions) -> Iterator[Pair]:
    """Return the corpora's pairs. Missing files and unequal line counts are refused at once."""
    return read_found(find_corpora(corpora, options), options)


def corpus_names(corpora: Corpora) -> list[CorpusName]:
    names = [corpora] if isinstance(corpora, str | os.PathLike) else list(corpora)
    require(names, "Name at least one corpus.")
    return names


def find_corpora(corpora: Corpora, options: CorpusOptions) -> list[list[Files]]:
    return [corpus_files(name, options) for name in corpus_names(corpora)]


def read_found(corpora: list[list[Files]], options: CorpusOptions) -> Iterator[Pair]:
    return chain(*[read_corpus(found, options) for found in corpora])


def files_read(names: list[str], options: CorpusOptions) -> list[Path]:
    """Return every file that reading these corpora opens."""
    return [p for name in names for files in corpus_files(name, options, warn=False) for p in files]


def corpus_files(corpus: CorpusName, options: CorpusOptions, warn: bool = True) -> list[Files]:
    name = os.fspath(corpus)
    if Path(name).is_file():
        return [(projects.lock_of(Path(name)) if name.endswith(".toml") else Path(name),)]
    sides = [_in_language(name, options.source), _in_language(name, options.target)]
    if means_folder(name, options):
        return _folder(Path(name), options, warn)
    if not _side(sides[0]) and name.count(",") == 1:
        sides = name.split(",")
    else:
        require(
            sides[0] != sides[1], f"Both languages are '{options.source}': name two files, A,B."
        )
    found = tuple(filter(None, map(_side, sides)))
    require(
        len(found) == 2,
        f"There is no corpus '{name}': found no {' or '.join(s for s in sides if not _side(s))}. "
        f"Give a prefix (data/train for data/train.{options.source} and data/train."
        f"{options.target}), two files joined by a comma, one file of pairs, or a folder.",
    )
    return [found]


def means_folder(name: str, options: CorpusOptions) -> bool:
    """Tell whether a name means a folder. One that is also a prefix means the prefix."""
    return Path(name).is_dir() and not _side(f"{name}.{options.source}")


def _in_language(prefix: str, code: str) -> str:
    """Return prefix.en, or else the only file that spells the language otherwise: prefix.eng."""
    if _side(f"{prefix}.{code}"):
        return f"{prefix}.{code}"
    endings = (name.removesuffix(".gz").rpartition(".") for name in iglob(f"{escape(prefix)}.*"))  # noqa: PTH207
    others = {end for start, _, end in endings if start == prefix and same_language(end, code)}
    return f"{prefix}.{others.pop() if len(others) == 1 else code}"


def _side(name: str) -> Path | None:
    paths = (Path(os.path.expanduser(name + suffix)) for suffix in ("", ".gz"))  # noqa: PTH111
    return next((path for path in paths if path.is_file()), None)


def _files_in(folder: Path) -> list[Path]:
    # Office marks a file that is open with one named ~$...
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(p.startswith((".", "~$")) for p in path.relative_to(folder).parts)
    ]


def warn_of_unread(folder: Path, found: Iterable[Files]) -> None:
    if others := sorted(set(_files_in(folder)).difference(*found)):
        log.warning("%d files are no corpus and were not read, such as %s", len(others), others[0])


def _folder(folder: Path, options: CorpusOptions, warn: bool) -> list[Files]:
    found: list[Files] = []
    for path in _files_in(folder):
        prefix = str(path).removesuffix(".gz").removesuffix(options.source)
        if extension(path) in READERS:
            found.append((path,))
        elif prefix.endswith(".") and (other := _side(prefix + options.target)) and other != path:
            found.append((path, other))
    require(found, f"{folder} has no file of pairs ({', '.join(READERS)}), and no aligned files.")
    if warn:
        warn_of_unread(folder, found)
    return found


def read_corpus(found: list[Files], options: CorpusOptions) -> Iterator[Pair]:
    readers = [_read(files, options) for files in found]
    return readers[0] if len(found) == 1 else _those_with_the_languages(readers)


def _those_with_the_languages(readers: list[Iterator[Pair]]) -> Iterator[Pair]:
    """Yield the pairs of a folder's files, with a warning for each file in other languages."""
    errors = []
    for reader in readers:
        try:
            yield from reader
        except MissingLanguageError as error:
            errors.append(error)
    if errors and len(errors) == len(readers):
        raise errors[0]
    for passed_over in errors:
        log.warning("%s", passed_over)


def _read(files: Files, options: CorpusOptions) -> Iterator[Pair]:
    if len(files) == 2:
        return _aligned(*files, options.encoding)
    kind = extension(files[0])
    if kind in SAVE_AS:
        raise ZhuyiError(f"Zhuyi cannot read {files[0]}. Save it as {SAVE_AS[kind]}.")
    if kind == "lock":  # no reader for folders, which hold other programs' locks
        return projects.read_approved(files[0], options)
    return READERS.get(kind, tables.read_tsv)(files[0], options)


def _aligned(first: Path, second: Path, encoding: str) -> Iterator[Pair]:
    counts, filled = zip(*(_count_lines(path, encoding) for path in (first, second)), strict=True)
    require(
        min(counts) >= max(filled),  # only blank lines are left over
        f"{first} has {counts[0]} lines but {second} has {counts[1]}. "
        "Each line must be the translation of the same line in the other file.",
    )
    numbers = range(1, 1 + (counts[0] if counts[0] == counts[1] else max(filled)))
    lines = zip(numbers, read_lines(first, encoding), read_lines(second, encoding), strict=False)
    name = str(first)
    return (Pair(source, target, name, number) for number, source, target in lines)


def _count_lines(path: Path, encoding: str) -> tuple[int, int]:
    """Return the number of lines, and the number of the last one that is not blank."""
    count = filled = 0
    for count, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            filled = count
    return count, filled
