"""What a language writes for a fact comes from Unicode's CLDR, through Babel."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from babel import Locale
from babel.localedata import exists

from zhuyi.facts.words import BLANK, NEVER
from zhuyi.languages import base_language, ordinary_code


@lru_cache(256)
def locale_of(language: str) -> Locale | None:
    """Return the closest locale, or None if CLDR does not know the language."""
    code = ordinary_code(language).replace("-", "_")
    if base_language(language) == "zh" and code != "zh":
        code = "zh" if ordinary_code(language) == "zh-Hans" else "zh_Hant"
    name = next((name for name in (code, base_language(language)) if exists(name)), None)
    return Locale.parse(name) if name else None


def locale_for(language: str) -> Locale:
    """Return the closest locale. A language that CLDR does not know is read like English."""
    return locale_of(language) or Locale("en")


def any_of(words: Iterable[str]) -> str:
    """Return a pattern that matches the longest of these words."""
    return "|".join(map(re.escape, sorted({*words}, key=lambda w: (-len(w), w)))) or NEVER


def with_plain_blanks(text: str) -> str:
    """Return what Babel wrote without its narrow and no-break spaces, which few models know."""
    return re.sub(BLANK, " ", text)


def parallel_phrases(first: str, second: str) -> tuple[str, str]:
    """Return a text in each language that says the same: the names of countries and of units."""

    def phrases(locale: Locale) -> dict[str, str]:
        units = {unit: names.get("long") for unit, names in locale.unit_display_names.items()}
        return {key: text for key, text in (dict(locale.territories) | units).items() if text}

    is_known = locale_of(first) and locale_of(second)
    one, other = (phrases(locale_for(each if is_known else "en")) for each in (first, second))
    keys = sorted(one.keys() & other.keys())
    return " ".join(["x", *(one[key] for key in keys)]), " ".join(["x", *(other[k] for k in keys)])


def numbered(names: Mapping[str, Mapping[str, Mapping[int, str]]]) -> dict[str, int]:
    """Map a locale's long and short names of months or days to their numbers, but for 3月."""
    return {
        form: number
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for number, name in names[context][width].items()
        for form in (name.rstrip("."), name.rstrip(".").capitalize())
        if not re.search(r"\d|.月", name)
    }


def local_name(name: str, source: str, target: str) -> str | None:
    """Return what `target` calls the country, continent or language that `source` calls so."""
    if not ((locale := locale_of(target)) and (code := _codes(source).get(name))):
        return None
    return locale.territories.get(code) or locale.languages.get(code)


@lru_cache(16)
def _codes(language: str) -> dict[str, str]:
    locale = locale_for(language)
    # Rare languages have longer codes. Jordan, Georgia and Chad are people, too.
    codes = {name: code for code, name in locale.languages.items() if len(code) == 2}
    territories = locale.territories.items()
    return codes | {name: code for code, name in territories if code not in ("JO", "GE", "TD")}
