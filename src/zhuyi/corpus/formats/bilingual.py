"""XLIFF files and PO catalogs are read as documents. Each text unit gives a pair."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zhuyi.base.files import open_bytes
from zhuyi.base.lines import CHUNK, read_lines
from zhuyi.corpus import pairs
from zhuyi.corpus.formats.codes import pair_of
from zhuyi.corpus.formats.elements import xml_text
from zhuyi.corpus.pairs import CorpusOptions, MissingLanguageError, Pair
from zhuyi.documents import po, xliff
from zhuyi.documents.document import Document, State
from zhuyi.documents.formats import MAX_DOCUMENT
from zhuyi.errors import require
from zhuyi.languages import same_language

_SKIPS = {State.APPROVED: None, State.DRAFT: pairs.FUZZY, State.OBSOLETE: pairs.OBSOLETE}


def read_xliff(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    text = ""
    for part in xml_text(path):
        text += part
        require(
            len(text) <= MAX_DOCUMENT, f"{path} has over {MAX_DOCUMENT:,} characters. Split it."
        )
    yield from _pairs(xliff.read_xliff(text, str(path), None), str(path), options)


def read_po(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    with open_bytes(path) as file, suppress(OSError, EOFError, zlib.error):  # read_lines names it
        if options.encoding == "utf-8":
            options = options._replace(encoding=po.declared_charset(file.read(CHUNK)) or "utf-8")
    document = po.read_catalog("\n".join(read_lines(path, options.encoding)), str(path), None)
    cure = "If its ids are in another language, name that in an X-Source-Language header."
    yield from _pairs(document, str(path), options, cure)


def _pairs(document: Document, name: str, options: CorpusOptions, cure: str = "") -> Iterator[Pair]:
    directions = dict.fromkeys(unit.languages for unit in document.units)
    steps = {has: _direction(has, options) for has in directions}
    if not any(steps.values()):
        languages = dict.fromkeys(code for has in steps for code in has if code)
        raise MissingLanguageError(name, options, languages, cure)
    for unit in document.units:
        step = steps[unit.languages]
        skip = _SKIPS.get(unit.state, pairs.UNTRANSLATED) if step else pairs.ONE_LANGUAGE
        source, target = (unit.text, unit.target or "")[:: step or 1]
        yield pair_of(source, target, name, unit.line, skip)


def _direction(has: tuple[str | None, str | None], options: CorpusOptions) -> int:
    """Return 1 if the sides are those asked for, -1 if they are swapped, or else 0.

    A side whose language the file does not give can be either.
    """
    for step in 1, -1:
        sides = zip(has[::step], (options.source, options.target), strict=True)
        if all(not code or same_language(code, wanted) for code, wanted in sides):
            return step
    return 0
