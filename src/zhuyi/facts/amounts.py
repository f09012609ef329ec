"""Numbers with a word for their scale. Chinese counts in ten thousands, so 300万 is 3 million."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from zhuyi.languages import base_language

_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_POWERS |= {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,9})?"
_SECTION = rf"(?:\d ?[十百千] ?){{0,2}}{_NUMBER} ?[十百千]?[万萬亿億]{{1,2}}(?![圣聖能维維一])"
_MYRIADS = rf"(?:{_SECTION}){{1,3}}(?:(?:\d[十百千]){{1,3}}|\d{{3,4}}(?!\d))?"
_ENGLISH = rf"{_NUMBER} (?:thousand|[mb]illion|trillion)s?\b"
_AMOUNT = re.compile(rf"(?<![\d.])(?<!\d,)(?:{_MYRIADS}|{_ENGLISH})")
_PART = re.compile(rf"{_NUMBER}|{'|'.join(_POWERS)}")
_EXACT = re.compile(r"\d ?[十百千]?[万萬亿億]")
_ROUGH = re.compile(r"\d ?(?:[多余餘几幾]|[-–~～到至] ?[\d.]{1,15} ?[十百千]?)[万萬亿億]")


class Amount(NamedTuple):
    start: int
    end: int
    value: Decimal


def counts_in_myriads(text: str) -> bool:
    """Not if it has a range or an estimate, such as 3到5万, where a number lacks its scale."""
    return bool(_EXACT.search(text)) and not _ROUGH.search(text)


def amounts(text: str) -> Iterator[Amount]:
    for match in _AMOUNT.finditer(text):
        terms: list[Decimal] = []
        for part in _PART.findall(match[0]):
            if part not in _POWERS:
                terms.append(Decimal(part.replace(",", "")))
                continue
            # A scale takes all the smaller terms before it: 3千5百万 is 3,500 times 万.
            scale, term = 10 ** _POWERS[part], terms.pop()
            while terms and terms[-1] < scale:
                term += terms.pop()
            terms.append(term * scale)
        yield Amount(*match.span(), sum(terms, Decimal()))


def written_in(language: str, value: Decimal) -> str:
    from babel.localedata import exists
    from babel.numbers import format_compact_decimal, format_decimal

    locale = base if exists(base := base_language(language)) else "en"
    if value < 1_000_000:
        return format_decimal(value, locale=locale)
    return format_compact_decimal(value, format_type="long", locale=locale, fraction_digits=12)
