"""Units and currencies are known by their symbols, and by their names in each language."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from babel.numbers import get_currency_name

from zhuyi.facts.fact import Knows
from zhuyi.facts.locales import locale_for, with_plain_blanks
from zhuyi.facts.words import BLANK, END, LETTER, words_for
from zhuyi.languages import HAN

# CLDR's units, less those whose names are mostly other things: cups, points, bars, stones.
_BY_KIND = {
    "mass": "µg=microgram mg=milligram g=gram kg=kilogram lb=pound oz=ounce",
    "length": """nm=nanometer µm=micrometer mm=millimeter cm=centimeter m=meter km=kilometer
        in=inch ft=foot mi=mile""",
    "area": "m²=square-meter km²=square-kilometer ha=hectare",
    "volume": "mL=milliliter L=liter m³=cubic-meter gal=gallon",
    "duration": """ns=nanosecond µs=microsecond ms=millisecond s=second min=minute h=hour d=day
        wk=week mo=month yr=year""",
    "digital": "B=byte KB=kilobyte MB=megabyte GB=gigabyte TB=terabyte",
    "temperature": "°C=celsius °F=fahrenheit",
    "angle": "°=degree",
    "speed": "km/h=kilometer-per-hour mph=mile-per-hour",
    "frequency": "Hz=hertz kHz=kilohertz MHz=megahertz GHz=gigahertz",
    "power": "W=watt kW=kilowatt MW=megawatt",
    "energy": "kWh=kilowatt-hour kcal=kilocalorie",
    "electric": "V=volt A=ampere mA=milliampere Ω=ohm",
    "graphics": "px=pixel",
    "concentr": "%=percent",
}
_CLDR_UNITS = {
    symbol: f"{kind}-{name}"
    for kind, units in _BY_KIND.items()
    for symbol, name in re.findall(r"(\S+)=(\S+)", units)
}
DURATIONS = {symbol for symbol, unit in _CLDR_UNITS.items() if unit.startswith("duration")}
_CODES = """USD EUR GBP JPY CNY CHF CAD AUD NZD HKD SGD TWD INR KRW RUB BRL MXN SEK NOK DKK PLN CZK
    HUF ZAR AED SAR ILS THB IDR VND UAH"""
CURRENCIES = frozenset(_CODES.split())
_SAME = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "CNY JPY", "￥": "CNY JPY"}
_SAME |= {"₹": "INR", "₩": "KRW", "₽": "RUB", "HK$": "HKD", "NT$": "TWD", "RMB": "CNY"}
_SAME |= {"ml": "mL", "l": "L", "kB": "KB", "lbs": "lb", "℃": "°C", "℉": "°F", "％": "%"}
_SAME |= {"mcg": "µg", "μg": "µg", "μm": "µm", "μs": "µs", "sec": "s", "㎡": "m²", "㎏": "kg"}

CURRENCY = rf"(?:US|HK|NT|AU|CA|NZ|[ACRS])?\$|[£¥￥₠-₿]|{'|'.join(sorted(CURRENCIES))}|RMB"
_PREFIXED = "[kKMGTmµμnc]?(?:g|m|l|L|s|Hz|Wh?|V|Ah?|Pa|i?B|bps|bit|b|mol|J|N|Ω)(?<!As)"
_SYMBOL = f"(?:{_PREFIXED}|min|sec|h|mcg|lbs?|oz|ft|mph|rpm|psi|dB|dpi|fps|ppm|px|pt|kcal|IU|dL|dl)"
_SYMBOLS = re.compile(
    rf"(?:{CURRENCY}|{_SYMBOL}[²³]?(?:/(?:{_SYMBOL}|d)[²³]?)*|[°º]{BLANK}?[CF]){END}(?!\d)|[%％‰°℃℉㎡㎏]"
)
_NAME = re.compile(rf"{LETTER}+(?:[- ]{LETTER}+){{0,2}}|[^\W\d_]{{1,7}}")
_AFTER_ANY_UNIT = "的以内后前左到至或和"


class Unit(NamedTuple):
    """A unit is a symbol or a name in a text, with what it may mean: pounds are lb or GBP."""

    start: int
    end: int
    text: str
    meanings: tuple[str, ...]
    is_symbol: bool = True
    is_tight: bool = False  # it touches a digit, as in 100m, which may be no metres

    @property
    def is_currency(self) -> bool:
        return self.meanings[0] in CURRENCIES or bool(re.fullmatch(CURRENCY, self.text))


def symbol_unit(start: int, text: str) -> Unit:
    symbol = re.sub(BLANK, "", text).replace("º", "°")
    return Unit(start, start + len(text), text, tuple(_SAME.get(symbol, symbol).split()))


def unit_at(text: str, start: int, language: str, knows: Knows | None = None) -> Unit | None:
    """Return the unit that begins at `start`. With `knows`, a source is read strictly."""
    names, found = _names(language), _NAME.match(text, start)
    if symbol := _SYMBOLS.match(text, start):
        is_tight = text[start - 1].isdigit() and len(symbol[0]) == 1
        return symbol_unit(start, symbol[0])._replace(is_tight=is_tight)
    if not found:
        return None
    words = found[0].lower()
    if not re.match(LETTER, words):  # a script without spaces
        skipped = int(words[0] in "个個" and words[1:2] != "月")
        ends = [(end, words[skipped:end]) for end in range(len(words), skipped, -1)]
    else:  # the last word may be inflected, as in `Tagen`
        if not any(map(_beginnings(language).__contains__, (words[:1], words[:2], words[:3]))):
            return None
        cuts = [match.start() for match in re.finditer("[- ]|$", words)][::-1]
        ends = [(end, words[: end - cut]) for end in cuts for cut in range(2 if knows else 3)]
        ends = [
            (end, name) for end, name in ends if len(name) == end or _inflects(words[:end], name)
        ]
    for end, name in ends:
        if name in names:
            # One Han character is often the start of a word: 升 is a litre, and 升级 an upgrade.
            longer = words[end - 1 : end + 1] if len(name) == 1 and end < len(words) else ""
            if knows and longer and longer[1] not in _AFTER_ANY_UNIT and knows(longer):
                return None
            return Unit(start, start + end, text[start : start + end], names[name], False)
    return None


def _inflects(word: str, name: str) -> bool:
    return len(name) > 3 and word[len(name) :] in ("n", "s", "e", "en", "er", "es", "em")


def _patterns(language: str, symbol: str) -> dict[str, str]:
    """Return a unit's long form for each plural category, as `{0} hours`."""
    # Babel has no public way to list them.
    forms = locale_for(language)._data["unit_patterns"].get(_CLDR_UNITS[symbol], {})  # noqa: SLF001
    return {k: with_plain_blanks(v) for k, v in forms.get("long", {}).items() if "{0}" in v}


@lru_cache(256)
def _beginnings(language: str) -> set[str]:
    """Return the first letters of the units' names, which rule out most words at once."""
    return {name[:3] for name in _names(language)}


@lru_cache(256)
def _names(language: str) -> dict[str, tuple[str, ...]]:
    locale, names = locale_for(language), defaultdict[str, list[str]](list)
    for symbol in _CLDR_UNITS:
        for pattern in _patterns(language, symbol).values():
            if pattern.startswith("{0}"):
                names[pattern[3:].strip().lower()].append(symbol)
    for code in sorted(CURRENCIES):
        for count in 1, 2, 5:
            names[get_currency_name(code, count, locale).lower()].append(code)
    for symbol, more in words_for(language).units.items():
        for name in more.split():
            names[name].append(symbol)
    return {name: tuple(dict.fromkeys(symbols)) for name, symbols in names.items()}


def with_unit(number: str, value: Decimal, unit: Unit, language: str) -> str:
    """Return a written number with its unit. A symbol stays as it is, and a name is translated."""
    locale, meaning = locale_for(language), unit.meanings[0]
    if unit.is_symbol and unit.is_currency and not unit.text.isalpha():
        is_first = locale.currency_formats["standard"].pattern.startswith("¤")
        is_argument = unit.text == "$" and len(number) == 1  # $1, in a shell or a pattern
        return unit.text + number if is_first or is_argument else f"{number} {unit.text}"
    if unit.is_symbol:
        is_tight = meaning == "%" and "0%" in locale.percent_formats[None].pattern
        is_tight |= meaning == "°" or (unit.is_tight and meaning != "%")
        return number + ("" if is_tight else " ") + _as_symbol(unit)
    if meaning in CURRENCIES and len(unit.meanings) == 1:
        name = get_currency_name(meaning, value, locale)
        return number + ("" if HAN.match(name) else " ") + name
    patterns = _patterns(language, meaning) if meaning in _CLDR_UNITS else {}
    pattern = patterns.get(locale.plural_form(value)) or patterns.get("other") or f"{{0}} {meaning}"
    same = _names(language).get(pattern[3:].strip().lower(), ())
    if len(unit.meanings) > 1 and not {*unit.meanings} <= {*same}:  # either name would be a guess
        return f"{number} {unit.text}"
    return pattern.format(number)


def _as_symbol(unit: Unit) -> str:
    return unit.meanings[0] if unit.text in "％℃℉㎡㎏" and len(unit.text) == 1 else unit.text
