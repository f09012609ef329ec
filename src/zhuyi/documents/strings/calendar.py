"""A list of the months or of the days of the week is filled from CLDR. `Sun` alone misleads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from zhuyi.documents.strings.members import Member, Message
from zhuyi.languages import ordinary_code

SOURCES = "en", "de", "zh"  # the languages whose lists are recognised


def calendar_names(siblings: Sequence[Member], target: str) -> dict[str, str]:
    """Map each message to the target's name for it, if together they are the months or the days."""
    if not target or len(siblings) not in (7, 12, 13):  # Rails leaves month 0 empty
        return {}
    texts = {each.value.text for each in siblings if isinstance(each.value, Message)} - {""}
    for source in SOURCES:
        for names, translations in zip(_lists(source), _lists(target), strict=False):
            if texts == set(names):
                return dict(zip(names, translations, strict=True))
    return {}


@cache
def _lists(language: str) -> list[list[str]]:
    from babel import Locale, UnknownLocaleError

    def each(locale: Locale) -> Iterator[list[str]]:
        for names in locale.months["format"], locale.days["format"]:
            for width in "wide", "abbreviated":
                yield [name for _, name in sorted(names[width].items())]

    with suppress(UnknownLocaleError, ValueError):
        return [*each(Locale.parse(ordinary_code(language).replace("-", "_")))]
    return []
