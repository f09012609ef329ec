"""Every reader of corpora takes `CorpusOptions` and yields a `Pair` for each entry."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from zhuyi.errors import ZhuyiError
from zhuyi.languages import are_two_languages

CorpusName = str | os.PathLike[str]
Corpora = CorpusName | Iterable[CorpusName]
Sides = tuple[str, str]  # a source and its target

# Why a file itself says that an entry is no translation.
FUZZY, OBSOLETE, UNTRANSLATED = "fuzzy", "obsolete", "untranslated"
ONE_LANGUAGE, TITLE = "without both languages", "above the header"
CONTROL, NO_TEXT = "with a character that XML forbids", "with a spreadsheet's error or date"


class Pair(NamedTuple):
    """A pair is a text and its translation, as in `Pair("Tea", "Tee", "menu.tsv", 2)`."""

    source: str
    target: str
    file: str
    line: int
    skip: str | None = None  # one of the reasons above
    # Where the file had inline codes, these are the sides without them and with `neutral_forms`.
    plain: Sides | None = None
    neutral: Sides | None = None

    def without_codes(self) -> "Pair":
        return Pair(*self.plain, self.file, self.line, self.skip) if self.plain else self


class CorpusOptions(NamedTuple):
    source: str
    target: str
    encoding: str = "utf-8"
    columns: str | None = None  # two names or numbers, joined by a comma

    @property
    def is_translation(self) -> bool:
        """Whether the sides are in two languages. If not, they need not look like translations."""
        return are_two_languages(self.source, self.target)


class MissingLanguageError(ZhuyiError):
    def __init__(
        self, file: object, options: CorpusOptions, has: Iterable[str], cure: str = ""
    ) -> None:
        super().__init__(
            f"{file} has nothing from {options.source} to {options.target}. It has: "
            f"{', '.join(has) or 'no language'}. {cure or 'Check --from and --to.'}"
        )
