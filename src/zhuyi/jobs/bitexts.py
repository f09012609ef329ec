"""A file and its translation, in any format, are read into a bitext."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from zhuyi.base.files import open_bytes
from zhuyi.documents.document import State, TextUnit
from zhuyi.documents.formats import choose_format, format_named
from zhuyi.documents.opening import open_document
from zhuyi.errors import require
from zhuyi.jobs.files import read_whole
from zhuyi.languages import same_language
from zhuyi.pairing.harvest import Bitext
from zhuyi.text.sentences import has_words

MAX_UNITS = 20_000  # of a file that is not paired by key. A long book has a third as many


def read_bitext(
    paths: tuple[Path, Path],
    languages: tuple[str, str],
    format: str | None = None,
    encoding: str | None = None,
) -> Bitext:
    """Return the units that have words, each with its text in its own side's language."""
    formats = [format_named(choose_format(str(path), format)) for path in paths]
    keyed, sides = all(kind.keyed for kind in formats), []
    for side, (path, kind) in enumerate(zip(paths, formats, strict=True)):
        with open_bytes(path) as stream:
            content = read_whole(stream, str(path))
        # A file is opened for its own language, and so keeps its plural forms. None fills no gaps.
        into = None if kind.fills_gaps else languages[side]
        units: Iterable[TextUnit] = open_document(content, kind, into, str(path), encoding).units
        units = _one_language(units, languages, side) if kind.fills_gaps else units
        sides.append([unit for unit in units if has_words(unit.source.prose())])
        require(
            keyed or len(sides[-1]) <= MAX_UNITS,
            f"{path} has over {MAX_UNITS:,} paragraphs or lines. Split it. Files that already "
            "agree line by line need no aligning: give them to `zhuyi train` as they are.",
        )
    return Bitext(str(paths[1]), sides[0], sides[1], keyed)


def _one_language(
    units: Iterable[TextUnit], languages: tuple[str, str], side: int
) -> Iterator[TextUnit]:
    """Yield a bilingual file's approved targets if they are this side's, and else its sources.

    The new key has the source in it, so a translation of an older wording finds no partner.
    """
    keys = set[str]()
    for unit in units:
        first, second = unit.languages
        key = f"{unit.block.key if unit.block else unit.key}\0{unit.source.written()}"
        if key in keys or unit.state is State.OBSOLETE:
            continue
        keys.add(key)
        is_wanted = same_language(second, languages[side]) if second else side == 1
        if is_wanted and unit.target and unit.state is State.APPROVED:
            yield TextUnit(key, unit.line, unit.target)
        elif not first or any(same_language(first, language) for language in languages):
            yield TextUnit(key, unit.line, unit.text)
