"""Made-up pairs teach what manuals seldom show alone: labels, dates, units and names."""

import datetime
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from babel import Locale
from babel.dates import format_date, format_time, format_timedelta
from babel.units import format_unit
from sources import Text

SENTENCES = 6000
# Sentences in English, German and Chinese. None is one of the benchmark for facts.
FRAMES = Path(__file__).with_name("frames.tsv")
UNITS = {
    "length": ["millimeter", "centimeter", "meter", "kilometer", "inch", "foot", "mile"],
    "mass": ["milligram", "gram", "kilogram", "ounce", "pound"],
    "volume": ["milliliter", "liter", "gallon"],
    "size": ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"],
    "duration": ["millisecond", "second", "minute", "hour", "day", "week", "month", "year"],
}
CURRENCIES = "USD", "EUR", "CNY", "GBP", "JPY", "CHF", "HKD", "CAD", "AUD", "INR"
LANGUAGES = "ar", "de", "en", "es", "fr", "hi", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh"
_SYLLABLES = [c + v for c in "bcdfghjklmnpqrstvwxyz" for v in "aeiouy"] + [*"dgklmnrstx", "ff"]
_BOLD = re.compile(r"\*\*([^*`<>\[\]]{1,30})\*\*")


def labels(pairs: Iterable[Text]) -> Iterator[Text]:
    """Yield the names of buttons and menus, which manuals print in bold, with their usual sense."""
    found = defaultdict[str, Counter[str]](Counter)
    for pair in pairs:
        english, other = (_BOLD.findall(side) for side in pair)
        if len(english) == len(other) == 1 and re.fullmatch(r"[A-Z]\w+( \w+){0,2}", english[0]):
            found[english[0]][other[0].strip('“”„" ')] += 1
    for label, translations in found.items():
        [(translation, count)] = translations.most_common(1)
        if translation != label and (count > 1 or " " not in label):
            yield label, translation


def facts(language: str) -> Iterator[Text]:
    """Yield CLDR's words for dates, units and places, alone and in short sentences."""
    dice, locales = random.Random(0), (Locale("en"), Locale(language))
    rows = [line.split("\t") for line in FRAMES.read_text("utf-8").splitlines()]
    for _ in range(SENTENCES):
        row = dice.choice(rows)
        fillers = {kind: _filler(kind, dice) for kind in re.findall(r"{(\w+)}", row[0])}
        sides = [{kind: fill(locale) for kind, fill in fillers.items()} for locale in locales]
        yield row[0].format(**sides[0]), row[2 if language == "zh" else 1].format(**sides[1])
        for kind in sorted(fillers.keys() - {"name", "other"}):
            if dice.random() < 0.2:
                yield sides[0][kind], sides[1][kind]


def _filler(kind: str, dice: random.Random) -> Callable[[Locale], str]:
    """Draw one value of a kind, and return a function that writes it in a locale."""
    day = datetime.datetime(1995, 1, 1) + datetime.timedelta(minutes=5 * dice.randrange(4_500_000))
    number = dice.choice([1, dice.randint(2, 30), dice.randint(2, 999), dice.randint(1, 99) / 10])
    if kind in UNITS:
        unit = dice.choice(UNITS[kind])
        return lambda locale: format_unit(number, unit, locale=locale)
    ago = -datetime.timedelta(minutes=2 ** dice.uniform(0, 22))
    name = "".join(dice.choices(_SYLLABLES, k=dice.randint(2, 4))).title()
    currency, language = dice.choice(CURRENCIES), dice.choice(LANGUAGES)
    country = dice.choice([code for code in Locale("en").territories if code.isalpha()])
    writers: dict[str, Callable[[Locale], str]] = {
        "date": lambda locale: format_date(day, "long", locale),
        "time": lambda locale: format_time(day, "HH:mm", locale=locale),
        "day": lambda locale: format_date(day, "EEEE", locale),
        "month": lambda locale: format_date(day, "LLLL", locale),
        "ago": lambda locale: format_timedelta(ago, add_direction=True, locale=locale),
        "language": lambda locale: locale.languages[language],
        "country": lambda locale: locale.territories[country],
        "currency": lambda locale: locale.currencies[currency],
    }
    return writers.get(kind, lambda _: name)
