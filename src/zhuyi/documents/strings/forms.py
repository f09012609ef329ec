"""CLDR names each language's plural forms: Chinese has one, and Russian has four."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from zhuyi.documents.strings.members import SYNTAX
from zhuyi.languages import base_language, ordinary_code
from zhuyi.text.coded import FILLED_IN
from zhuyi.text.markup import find_codes

FORMS = "zero", "one", "two", "few", "many", "other"

Forms = Mapping[str, list[int]]


@cache
def plural_forms(language: str, ordinal: bool = False) -> Forms:
    """Return a language's forms with the numbers below 200 that each serves, or {} if unknown."""
    from babel import Locale, UnknownLocaleError

    for code in (ordinary_code(language), base_language(language)) if language else ():
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(code.replace("-", "_"))
            rule = locale.ordinal_form if ordinal else locale.plural_form
            forms = [form for form in FORMS if form in rule.tags or form == "other"]
            return {form: [n for n in range(200) if rule(n) == form] for form in forms}
    return {}


def source_forms(texts: Mapping[str, str], forms: Forms) -> dict[str, str]:
    """Map each of the target's forms to the source's form that it is translated from.

    `One file` cannot serve a form that is also for 0 or 21, as in French and Russian.
    """

    def serves(form: str) -> bool:
        is_exact = form == "other" or len(forms[form]) == 1
        return is_exact or placeholders(texts["other"]) <= placeholders(texts[form])

    return {form: form if form in texts and serves(form) else "other" for form in forms}


def placeholders(text: str) -> set[str]:
    return {code.text for code in find_codes(text, SYNTAX).codes if code.kind in FILLED_IN}
