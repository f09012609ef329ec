"""Many sites keep their translations among the source's pages, as `zh-cn/` or `README.de.md`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.documents.document import Document
from zhuyi.errors import ZhuyiError
from zhuyi.languages import base_language, is_language, main_script, same_language, usual_script

SAMPLED, ENOUGH = 10, 30  # documents read in a folder, and characters that the identifier needs

_CODE = r"[A-Za-z]{2,3}(?:[-_](?:[A-Za-z]{4}|[A-Za-z]{2}|\d{3})){0,2}"
_FOLDER, _ENDING = re.compile(_CODE), re.compile(rf"(?<![^._-])(?=({_CODE})$)")


def find_translations(
    documents: Iterable[Path], source: str, read: Callable[[Path], Document]
) -> list[Path]:
    """Return the folders and files that are named for another language, and written in it.

    A name alone is no proof: `it/` may be about IT, and `cs/` about C#.
    """
    named = defaultdict[tuple[Path, str], list[Path]](list)
    for name in documents if is_language(source) else ():
        for place, code in _codes_in(name):
            if _is_written_language(code) and not same_language(code, source):
                named[place, code].append(name)

    @cache
    def identifier() -> Callable[[str], str | None]:
        from zhuyi.corpus.sides import SwapJudge  # it is slow to load

        return SwapJudge(CorpusOptions(source, source)).language_of

    def is_written_in(code: str, name: Path) -> bool:
        text, script = "", usual_script(code)
        with suppress(ZhuyiError, OSError):  # a bad file is named if it comes to be translated
            text = " ".join(unit.source.prose() for unit in read(name).units)
        if main_script(text) != script:
            return False
        if script not in ("Latin", usual_script(source)):  # Latin names are in any manual
            return True
        return len(text) >= ENOUGH and identifier()(text) == base_language(code)

    found = dict[Path, None]()
    for (place, code), names in named.items():  # a folder comes before what it holds
        sample = names[:: len(names) // SAMPLED + 1]
        if found.keys().isdisjoint(place.parents) and any(is_written_in(code, n) for n in sample):
            found[place] = None
    return [*found]


def _codes_in(name: Path) -> Iterator[tuple[Path, str]]:
    """Yield each part of a path that may be named for a language, with that name."""
    for folder in reversed(name.parents):
        if _FOLDER.fullmatch(folder.name):
            yield folder, folder.name
    for code in _ENDING.findall(Path(name.name.removesuffix(".gz")).stem):
        yield name, code


def _is_written_language(code: str) -> bool:
    """Tell whether CLDR has a locale for a code. Most words of three letters are some language."""
    from babel.localedata import exists

    return exists(base_language(code))
