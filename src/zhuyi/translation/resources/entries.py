"""The entries of a glossary or a memory are read as a corpus is, but not cleaned."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain

from zhuyi.corpus.cleaning import BLANK, Report, translations
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.translation.resources import Part


def entries(parts: Sequence[Part], options: CorpusOptions, name: str) -> Iterator[Pair]:
    report = Report(name)
    yield from map(Pair.without_codes, counted_entries(parts, options, report))
    if report.skipped:
        logging.getLogger("zhuyi").warning("%s", report)


def counted_entries(
    parts: Sequence[Part], options: CorpusOptions, report: Report
) -> Iterator[Pair]:
    pairs = [read_pairs(part, options) if isinstance(part, str) else part for part in parts]
    for pair in translations(chain(*pairs), report):
        if pair.source.strip() and pair.target.strip():
            yield pair
        else:
            report.skip(pair, BLANK)
    report.require_pairs()


def directions_of(part: Part, directions: Sequence[tuple[str, str]]) -> Sequence[tuple[str, str]]:
    """Return the directions that a file is for. One that names no language is for the first."""

    def has(source: str, target: str) -> bool:
        try:
            pairs = (
                read_pairs(part, CorpusOptions(source, target)) if isinstance(part, str) else part
            )
            return any(pair.skip is None for pair in pairs)
        except ZhuyiError:
            return False

    nameless = has("qaa", "qab")  # codes that no language has
    found = [] if nameless else [direction for direction in directions if has(*direction)]
    return found or directions[:1]  # reading a file that is for none says what is wrong with it
