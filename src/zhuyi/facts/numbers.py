"""Numbers are read and written as a language has them: 1,250 and 1.250, 3 million and 300万."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from babel.numbers import format_compact_decimal, get_decimal_symbol, get_group_symbol

from zhuyi.facts.locales import any_of, locale_for, with_plain_blanks
from zhuyi.facts.words import BLANK, END, LETTER, START, words_for
from zhuyi.languages import HAN

MAX_DIGITS = 24  # a longer number is an id, and Decimal would round it

HAN_NUMBER = "[一二两兩三四五六七八九十]{1,3}"

_DIGITS = r"\d+(?:[.,٫]\d+|['’٬\xa0\u202f\u2009]\d{3}(?!\d))*"
_LIST = re.compile(r"(?!\d{1,3}(?:,\d{3})+$)\d+(?:,\d+){2,}")
# These scales begin a word: 千克 is a kilogram, and 万圣节 is Halloween.
_IN_A_WORD = "千[克米瓦字卡焦赫伏兆]|百[分度帕科]|[万萬][圣聖能维維一]"


class Number(NamedTuple):
    """A number is digits or words, with its scale: `1.5 million` has the digits `1.5`."""

    start: int
    end: int
    digits: str  # empty if it begins with a word
    value: Decimal | None  # None if the language cannot read it, like 2.5 in German
    scale: Decimal = Decimal(1)
    is_rough: bool = False  # 10多万 is over 100,000


class Numerals:
    """These are one language's ways to write a number."""

    def __init__(self, language: str) -> None:
        self._locale, words = locale_for(language), words_for(language)
        self._point, self._group = get_decimal_symbol(self._locale), get_group_symbol(self._locale)
        self._scales = {**self._cldr_scales(), **words.scales}
        ones = {word: value for value, word in enumerate(words.ones.split())} | {**words.other_ones}
        tens = {word: 10 * value for value, word in enumerate(words.tens.split(), 2)}
        self._values = ones | tens
        one, ten, scale = (f"(?:{any_of(each)})" for each in (ones, tens, self._scales))
        # Where the comma is the decimal sign, a plain space may group the digits too.
        spaced = r"\d{1,3}(?: \d{3})+(?!\d)(?:,\d+)?|" if self._point == "," else ""
        digits = f"(?P<digits>{spaced}{_DIGITS})"
        if any(map(HAN.match, self._scales)):
            scale = f"(?!{_IN_A_WORD}){scale}"
            tail = rf"零?(?:{one}|\d{{1,4}}(?![\d.,]))"
            pattern = f"(?:{digits}|{one}|(?=十))(?:{BLANK}?[多余餘]?{scale}(?:{tail})?)*"
        else:
            small = f"(?:{one}und{ten}|{ten}(?:[- ]{one}{END})?|{one})"
            # An article adds nothing, as in a million a year, and words add nothing to digits.
            article = f"(?:{any_of(words.other_ones)}){END}"
            tail = f"(?: [au]nd | ?(?:und)?)(?!{article}){small}(?={scale}|{END})"
            scaled = f"(?:{BLANK}|-)?{scale}(?={scale}|{one}|{ten}|und|{END})"
            in_words = f"{START}(?:{small}|(?={scale}))(?:{scaled}(?:{tail})?)*"
            pattern = f"{digits}(?:{scaled})*|{in_words}"
        self._pattern = re.compile(pattern, re.IGNORECASE)
        self._part = re.compile(rf"\d+|{any_of([*self._values, *self._scales])}")
        groups = "'’٬ \xa0\u202f\u2009" + ("." if self._point == "," else ",")
        # In India the higher groups have two digits.
        whole = rf"\d+|(?!0)\d{{1,3}}(?:(?:,\d\d)+,\d{{3}}|(?:[{groups}]\d{{3}})+)"
        self._readable = re.compile(rf"({whole})(?:[٫{self._point}](\d+))?")

    def _cldr_scales(self) -> dict[str, int]:
        scales = {}
        for patterns in self._locale.compact_decimal_formats["long"].values():
            for size, pattern in patterns.items():
                if found := re.fullmatch(r"(0+)\s?(\D+)", pattern.pattern):
                    scales[found[2].replace("'", "").lower()] = len(size) - len(found[1])
        return scales

    def read(self, text: str) -> Iterator[Number]:
        """Yield the numbers of a text in order. One in words may be the start of a longer word."""
        for match in self._pattern.finditer(text):
            digits, (start, end) = match["digits"] or "", match.span()
            value, rest = self._value(digits), match[0][len(digits) :].lower()
            if digits and value is None and _LIST.fullmatch(digits):
                for item in re.finditer(r"\d+", digits):
                    span = start + item.start(), start + item.end()
                    yield Number(*span, item[0], self._value(item[0]))
            elif not rest:
                yield Number(start, end, digits, value)
            elif (
                total := self._total((value or Decimal(1)) if digits else None, rest)
            ) is not None:
                scale, is_rough = total / (value or 1) if digits else 1, re.search("[多余餘]", rest)
                total = total if value or not digits else value
                yield Number(start, end, digits, total, Decimal(scale), bool(is_rough))

    def _value(self, digits: str) -> Decimal | None:
        found = len(digits) <= MAX_DIGITS and self._readable.fullmatch(digits)
        return Decimal(re.sub(r"\D", "", found[1]) + f".{found[2] or ''}") if found else None

    def _total(self, first: Decimal | None, words: str) -> Decimal | None:
        """Add up a number's words, or return None if they are two: one hundred and two hundred."""
        terms, scale = [] if first is None else [first], 0
        for part in (parts := self._part.findall(words.replace(" and ", " "))):
            if part not in self._scales:
                terms.append(Decimal(self._values.get(part, part)))
                continue
            # A scale takes all the smaller terms before it: 3千5百万 is 3,500 times 万.
            scale, term = 10 ** self._scales[part], terms.pop() if terms else Decimal(1)
            while terms and terms[-1] < scale:
                term += terms.pop()
            terms.append(term * scale)
            if terms[:-1] and terms[-2].adjusted() <= terms[-1].adjusted():
                return None
        if len(parts) > 1 and HAN.match(parts[-2]) and parts[-2] in self._scales and terms[-1] < 10:
            terms[-1] *= scale // 10  # 两万五 is 25,000
        return sum(terms, Decimal()) if terms and terms[0].adjusted() < MAX_DIGITS else None

    def written(self, number: Number) -> str:
        """Return a number with these separators. It keeps its decimal places, as in 12.50."""
        value, plus = number.value, "+" * number.is_rough
        if value is None:
            return number.digits
        if number.scale != 1 or not number.digits:
            value = value.normalize()
            if value >= 10**6 and len(value.as_tuple().digits) <= 4:
                compact = format_compact_decimal(
                    value, format_type="long", locale=self._locale, fraction_digits=6
                )
                return with_plain_blanks(compact) + plus
        elif not re.search(r"^\d{1,3}\D\d", number.digits):  # its source has no groups either
            return f"{value:f}".replace(".", self._point)
        return f"{value:,f}".translate({ord(","): self._group, ord("."): self._point}) + plus


@lru_cache(256)
def numerals(language: str) -> Numerals:
    return Numerals(language)


def han_value(text: str | None) -> int | None:
    """Return the value of digits or of Chinese numerals, as in 二十五 and 二〇二五."""
    if not text or text.isdecimal():
        return int(text) if text else None
    numbers = numerals("zh").read(text.replace("〇", "零"))
    return int("".join(str(number.value) for number in numbers) or 0)


def is_whole_word(text: str, number: Number) -> bool:
    """Tell whether a number in words stands alone, unlike those in `tenant` and 三四百."""
    before, after = text[number.start - 1 : number.start], text[number.end : number.end + 1]
    touching = f"{LETTER}|[-零〇一二两兩三四五六七八九十百千万亿几幾数數多余餘来半第点點之]"
    return not (re.match(touching, before) or re.match(touching, after))
