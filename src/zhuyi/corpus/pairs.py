"""What every reader of corpora gives, and what it is asked for."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.languages import same_language

CorpusName = str | os.PathLike[str]
Corpora = CorpusName | Iterable[CorpusName]

# Why a file itself says that an entry is no translation.
FUZZY, OBSOLETE, UNTRANSLATED = "fuzzy", "obsolete", "untranslated"
ONE_LANGUAGE, TITLE = "without both languages", "above the header"
CONTROL, NO_TEXT = "with a character that XML forbids", "with a spreadsheet's error or date"


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int
    skip: str | None = None  # one of the reasons above


class CorpusOptions(NamedTuple):
    source: str
    target: str
    encoding: str = "utf-8"
    columns: str | None = None  # two names or numbers, joined by a comma


class MissingLanguageError(ZhuyiError):
    def __init__(
        self, file: object, reading: CorpusOptions, has: Iterable[str], cure: str = ""
    ) -> None:
        super().__init__(
            f"{file} has nothing from {reading.source} to {reading.target}. It has: "
            f"{', '.join(has) or 'no language'}. {cure or 'Check --from and --to.'}"
        )


def direction(has: tuple[str | None, str | None], reading: CorpusOptions) -> int:
    """1 if a bilingual file's sides are those asked for, -1 if the other way round, or else 0.

    A side whose language the file does not give can be either.
    """
    for step in 1, -1:
        sides = zip(has[::step], (reading.source, reading.target), strict=True)
        if all(not code or same_language(code, wanted) for code, wanted in sides):
            return step
    return 0
