"""Quantities are found in a source strictly, and in a translation generously."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from zhuyi.facts.fact import Fact, Knows
from zhuyi.facts.locales import locale_of
from zhuyi.facts.numbers import Number, is_whole_word, numerals
from zhuyi.facts.quantity import LEAST_IN_WORDS, Digits, Quantity, Spelling
from zhuyi.facts.units import CURRENCY, DURATIONS, Unit, symbol_unit, unit_at
from zhuyi.facts.words import BLANK, END, LETTER, START, words_for
from zhuyi.text.coded import CLOSE, MARKERS, WORD

_PREFIXES = {"百分之": "%", "人民币": "CNY", "摄氏": "°C", "华氏": "°F"}
_SIGN = rf"[±≥≤≈≠]|[<>]=?|(?<![A-Za-z\d)%{MARKERS}])[-−+~](?! )"
_BEFORE = re.compile(
    rf"(?:(?P<sign>{_SIGN}){BLANK}?)?(?:{START}(?P<unit>{CURRENCY}|{'|'.join(_PREFIXES)}){BLANK}?)?$"
)
_MONEY_SCALES = {"k": 3, "K": 3, "m": 6, "M": 6, "B": 9}
_GAP = re.compile(rf"(?:(?<=Mio|Mrd)\.)?{BLANK}?")  # before a unit, as in 2 Mio. Euro
_BEFORE_DURATION = re.compile(rf" {LETTER}+ | ?[^\W\d]{{1,3}}?(?=[天年周]|个月|小时|分钟)")
_AFTER_CODE = re.compile(f"[{WORD}{CLOSE}]{BLANK}?(?=[A-Za-zµμ°]{{2}})")
_WORD_START, _WORD_END = re.compile("[A-Za-z]*$"), re.compile("[A-Za-z0-9]*")


def source_quantities(text: str, language: str, target: str, knows: Knows) -> Iterator[Quantity]:
    """Yield the quantities that a translation must have."""
    words, are_known = words_for(language), locale_of(language) and locale_of(target)
    quantities = [*_quantities(text, language, knows)]
    has_money = any(each.unit and each.unit.is_currency for each in quantities)
    for quantity in quantities:
        number, quantity.may_be_money = quantity.number, has_money
        if not number:
            yield quantity
        elif re.compile(words.after_idiom).match(text, number.end) and not quantity.unit:
            continue
        elif not number.digits:
            least = 2 if quantity.unit else LEAST_IN_WORDS
            is_value = (number.value or 0) >= least and is_whole_word(text, number)
            is_scale = text[number.start : number.end].lower() in words.scales  # hundred, alone
            if is_value and are_known and not is_scale:
                yield quantity
        elif not are_known or (number.value is None and number.scale != 1):
            bare = Number(number.start, number.start + len(number.digits), number.digits, None)
            yield Digits(bare.start, bare.end, bare.digits, bare)
        else:
            quantity.spelling = _spelling(text, quantity, language)
            yield _in_its_word(text, quantity)


def translated_quantities(text: str, language: str) -> Iterator[Quantity]:
    """Yield each way to read the quantities of a translation."""
    quantities = [*_quantities(text, language, None)]
    for quantity, following in zip(quantities, [*quantities[1:], None], strict=False):
        number = quantity.number
        if number and not quantity.unit:  # 5 to 10 mg, 30 more days, 30-day
            if following and is_range(text, quantity, following, language):
                quantity.unit = following.unit
            elif text.startswith("-", number.end):
                quantity.unit = unit_at(text, number.end + 1, language)
            elif word := _BEFORE_DURATION.match(text, number.end):
                unit = unit_at(text, word.end(), language)
                quantity.unit = unit if unit and unit.meanings[0] in DURATIONS else None
        yield quantity
        if number and number.digits and (number.scale != 1 or " " in number.digits):
            for part in re.finditer(r"\S+", number.digits):  # they may be separate numbers
                for plain in numerals(language).read(part[0]):
                    yield replace(
                        quantity, number=plain._replace(start=number.start, end=number.end)
                    )


def _quantities(text: str, language: str, knows: Knows | None) -> Iterator[Quantity]:
    quantities, done = list[Quantity](), 0
    for number in numerals(language).read(text):
        if number.start >= done:
            quantities.append(_quantity(text, number, done, language, knows))
            done = quantities[-1].end
    for first, second in pairwise(quantities):
        low, high = first.number, second.number
        if low and high and low.value and high.value and low.scale == 1 < high.scale:
            shares_scale = low.value * high.scale < high.value < 50 * low.value * high.scale
            if shares_scale and is_range(text, first, second, language):  # 3 to 5 million
                first.number = low._replace(value=low.value * high.scale, scale=high.scale)
    yield from quantities
    for code in _AFTER_CODE.finditer(text):
        if (unit := unit_at(text, code.end(), language)) and (unit.is_symbol or not knows):
            yield Quantity(unit.start, unit.end, unit.text, None, unit)


def _quantity(
    text: str, number: Number, floor: int, language: str, knows: Knows | None
) -> Quantity:
    """Return a number with what stands around it, but not before `floor`."""
    before = _BEFORE.search(text, max(floor, number.start - 8), number.start)
    gap = _GAP.match(text, number.end)
    assert before and gap  # both can match nothing
    start, end, sign = before.start(), number.end, before["sign"] or ""
    if sign in ("-", "+", "~") and floor and not text[floor:start].strip():  # a range or a sum
        start, sign = before.end("sign"), ""
    unit = unit_at(text, gap.end(), language, knows)
    if unit and knows and _is_no_unit(text, number, unit):
        unit = None
    if prefix := before["unit"]:
        letter = re.compile(f"[{''.join(_MONEY_SCALES)}]{END}").match(text, end)
        if letter and number.value:  # $5M
            scale, end, unit = Decimal(10) ** _MONEY_SCALES[letter[0]], letter.end(), None
            number = number._replace(end=end, value=number.value * scale, scale=scale)
        if not (unit and unit.is_currency):  # in $5 CAD, the code says more
            end = unit.end if unit and unit.text == "度" else end  # 摄氏30度
            unit = symbol_unit(before.start("unit"), prefix)
            if prefix in _PREFIXES:
                unit = unit._replace(meanings=(_PREFIXES[prefix],), is_symbol=False)
    end = max(end, unit.end) if unit else end
    return Quantity(start, end, text[start:end], number, unit, sign)


def _is_no_unit(text: str, number: Number, unit: Unit) -> bool:
    """Tell whether a translation may lack it, as in 2025 年, 第 3 天, 1990s and 30 years old."""
    before = text[max(0, number.start - 2) : number.start]
    is_year = unit.text == "年" and len(number.digits) == 4
    is_decade = unit.text == "s" and unit.start == number.end and number.digits.endswith("0")
    in_word = re.search("[A-Za-z]$|第", before) or (unit.is_symbol and not number.digits)
    is_age = re.search("[岁歲]| old| alt", text[unit.start : unit.end + 4]) or "Alter" in text
    is_term = re.match(r".元[^\W\d]", text[number.start : number.start + 3])  # 三元组 is a triple
    return bool(is_year or is_decade or in_word or (is_age and "yr" in unit.meanings) or is_term)


def is_range(text: str, first: Fact, second: Fact, language: str) -> bool:
    between = text[first.end : second.start].strip()
    return bool(re.fullmatch(f"[-–—~～]|{words_for(language).joins_range}", between))


def _spelling(text: str, quantity: Quantity, language: str) -> Spelling:
    number, words = quantity.number, words_for(language)
    assert number
    if quantity.unit or quantity.sign or number.scale != 1:
        return Spelling.LOCAL
    if re.fullmatch(r"(?:19|20)\d\d|0\d+", number.digits):
        return Spelling.SAME
    if number.digits.isdigit():
        return Spelling.LOCAL
    before = text[max(0, number.start - 20) : number.start]
    is_label = re.search(rf"(?xi)(?:[§\#]|{START}(?:{words.before_label}))[ ]?$", before)
    if is_label or re.compile(f" ?(?:{words.after_label})").match(text, number.end):
        return Spelling.SAME
    may_be_version = re.fullmatch(r"\d\d?\.\d\d?", number.digits)
    if may_be_version and (WORD in before[-6:] or re.search(f"(?i){words.about_versions}", text)):
        return Spelling.EITHER
    if " " in number.digits and not re.search(r"(?:^|[a-zäöü] )$", before):  # +49 30 123 456
        return Spelling.SAME
    return Spelling.LOCAL


def _in_its_word(text: str, quantity: Quantity) -> Quantity:
    """Widen a number to the word that it is part of, such as IPv6, 300Mi or 21st."""
    if quantity.unit or quantity.sign:
        return quantity
    head = _WORD_START.search(text, max(0, quantity.start - 30), quantity.start)
    tail = _WORD_END.match(text, quantity.end)
    assert head and tail
    start, end = head.start(), tail.end()
    return replace(quantity, start=start, end=end, text=text[start:end])
