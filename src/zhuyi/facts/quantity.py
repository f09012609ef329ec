"""A quantity is a number with its sign, and its unit or currency: -5, $7,500, ±0.2 mm."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto

from zhuyi.facts.fact import Correction, Fact
from zhuyi.facts.numbers import Number, numerals
from zhuyi.facts.units import CURRENCIES, Unit, with_unit
from zhuyi.facts.words import words_for

LEAST_IN_WORDS = 13  # a smaller number in words, without a unit, is often an idiom or an article


class Spelling(Enum):
    """A spelling says how a translation may write a number's digits."""

    LOCAL = auto()  # it is a value, and gets the target's separators
    SAME = auto()  # it is a label, such as a year or section 2.1
    EITHER = auto()


@dataclass
class Quantity(Fact):
    number: Number | None  # None if a code stands for it, as in `%d MB`
    unit: Unit | None = None
    sign: str = ""
    spelling: Spelling = Spelling.LOCAL
    may_be_money: bool = True  # if not, a model must not add a currency
    is_in_time: bool = False  # as the 6 of 6 p.m., in a translation

    def is_kept_by(self, other: Fact) -> bool:
        return isinstance(other, Quantity) and self.has_value_of(other) and self._agrees(other)

    def has_value_of(self, other: "Quantity") -> bool:
        ours, theirs = self.number, other.number
        if not ours or not theirs:
            return not ours
        is_copy = ours.digits == theirs.digits and ours.scale == theirs.scale
        if self.spelling is Spelling.SAME or ours.value is None:
            return is_copy or (not theirs.digits and ours.value == theirs.value)
        return ours.value == theirs.value or (is_copy and self.spelling is Spelling.EITHER)

    def _agrees(self, other: "Quantity") -> bool:
        """Tell whether `other` has this sign and unit, if there are any."""
        if self.sign and self.sign.replace("−", "-") != other.sign.replace("−", "-"):
            return False
        if not self.unit:
            return self.may_be_money or not (other.unit and other.unit.is_currency)
        if not other.unit:
            return False
        # km is kept by km/h, since "per hour" may stand elsewhere in the source. So is ° by °C.
        theirs = {m for each in other.unit.meanings for m in (each, re.split("/|(?<=°)", each)[0])}
        return not theirs.isdisjoint(self.unit.meanings)

    def written(self, language: str) -> str:
        number = self.number
        if not number or (not self.unit and re.search("[A-Za-z]", self.text) and number.scale == 1):
            if number and re.fullmatch(r"\d+(?:st|nd|rd|th)", self.text):
                return words_for(language).ordinal.format(number.digits)
            if not number or number.digits:
                return self.text
        text = self._written_number(number, language)
        if self.unit and self.unit.text in CURRENCIES and self.unit.start < number.start:
            text = f"{self.unit.text} {text}"  # USD 15 is read in any language
        elif self.unit:
            text = with_unit(text, number.value or Decimal(), self.unit, language)
        blank = self.sign and self.text[len(self.sign)].isspace()
        return self.sign + " " * bool(blank) + text

    def _written_number(self, number: Number, language: str) -> str:
        is_local = self.spelling is Spelling.LOCAL
        return numerals(language).written(number) if is_local else number.digits

    def correction(self, other: Fact, language: str) -> Correction | None:
        """Correct a number that has the right digits, but other separators or another currency."""
        if not (isinstance(other, Quantity) and self.number and other.number):
            return None
        ours, theirs = (re.sub(r"\D", "", each.digits) for each in (self.number, other.number))
        has_scale = other.number.end - other.number.start > len(other.number.digits)
        # The words around another scale often suit only that: 1.5 billions of records.
        if ours != theirs or not ours or (has_scale and self.number.scale != other.number.scale):
            return None
        if self._agrees(other):
            text = self._written_number(self.number, language)
            return Correction(other.number.start, other.number.end, text)
        unit, wrong = self.unit, other.unit
        if not (unit and wrong and other.overlaps(wrong.start, wrong.end)):
            return None
        is_slip = (
            unit.is_currency and wrong.is_currency
        ) or unit.text.lower() == wrong.text.lower()
        if is_slip and self.sign == other.sign:
            return Correction(other.start, other.end, self.written(language))
        return None

    def bare_number(self) -> Fact | None:
        return replace(self, unit=None, sign="", may_be_money=True) if self.number else None

    @property
    def is_shared(self) -> bool:
        return not self.number or bool(re.fullmatch(r"(?:19|20)\d\d", self.text))  # a year

    def may_be_a_word(self, language: str) -> bool:
        number, unit = self.number, self.unit
        if not number or number.value is None or self.sign or (unit and unit.is_symbol):
            return False
        if words_for(language).ones:
            return number.digits in ("0", "1", "2") and number.scale == 1 and not unit
        return not number.digits or (number.digits.isdigit() and number.value < LEAST_IN_WORDS)


@dataclass
class Digits(Quantity):
    """Digits are all that is compared of a number that cannot be read, as in a made-up language."""

    def has_value_of(self, other: Quantity) -> bool:
        theirs = other.number.digits if other.number else ""
        return re.sub(r"\D", "", self.text) == re.sub(r"\D", "", theirs)
