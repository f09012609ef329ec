"""Dates are read and written as a language has them: March 4, 4. März, 3月4日."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from zhuyi.facts.fact import Correction, Fact
from zhuyi.facts.locales import any_of, locale_for, numbered, with_plain_blanks
from zhuyi.facts.numbers import HAN_NUMBER, han_value
from zhuyi.facts.words import END, START, words_for

LEAP_YEAR = 2000  # stands in where a date has none

_HAN_DATE = re.compile(
    rf"""(?:(?P<year>\d{{4}}|[〇零一二三四五六七八九]{{4}})[ ]?[年년][ ]?|(?<![\d.几幾]))
    (?P<month>\d\d?|{HAN_NUMBER})[ ]?[月월]份?(?:[ ]?(?P<day>\d\d?|{HAN_NUMBER})[ ]?[日号號일])?""",
    re.VERBOSE,
)
_NUMERIC = re.compile(
    r"(?<![\w./-])(?:(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d\d?)([-/.])(\d\d?)\6(\d{4}))(?![./-]?\d)",
    re.ASCII,
)


@dataclass
class Date(Fact):
    year: int | None
    month: int | None  # None if the day and the month cannot be told apart: 03/04/2025
    day: int | None
    is_misspelt: bool = False  # 4 März or 4. March, in a translation
    in_range: bool = False  # it may share its parts with a neighbour: March 4 and 5, 2025

    def is_kept_by(self, other: Fact) -> bool:
        is_iso_copy = self.text == other.text == self._iso
        if is_iso_copy or self.month is None:
            return self.text == other.text
        if not isinstance(other, Date) or other.is_misspelt:
            return False
        if self.in_range:
            return self.month == other.month
        pairs = (self.year, other.year), (self.month, other.month), (self.day, other.day)
        return all(ours in (None, theirs) for ours, theirs in pairs)

    @property
    def _iso(self) -> str:
        return f"{self.year}-{self.month or 0:02}-{self.day or 0:02}"

    def written(self, language: str) -> str:
        if self.month is None or self.text == self._iso:
            return self.text
        from babel.dates import format_date, format_skeleton  # slow to import

        locale = locale_for(language)
        date = datetime.date(self.year or LEAP_YEAR, self.month, self.day or 1)
        if self.year and self.day:
            return with_plain_blanks(format_date(date, "long", locale))
        if self.year or self.day:
            skeleton = "yMMMM" if self.year else "MMMMd"
            return with_plain_blanks(format_skeleton(skeleton, date, locale=locale))
        return format_date(date, "LLLL", locale)

    def corrections(self, spare: Sequence[Fact], output: str, language: str) -> list[Correction]:
        """Correct a copy of the source's own spelling, or else a date with the same parts."""
        copies = re.finditer(rf"(?<![A-Za-z\d]){re.escape(self.text)}(?![A-Za-z\d])", output)
        places = [copy.span() for copy in copies] or [
            (other.start, other.end)
            for other in spare
            if isinstance(other, Date) and other.parts == self.parts and not self.in_range
        ]
        return [Correction(*place, self.written(language)) for place in places]

    @property
    def parts(self) -> tuple[bool, bool]:
        return self.year is not None, self.day is not None

    @property
    def is_shared(self) -> bool:
        return self.in_range


class Calendar:
    """A calendar has one language's names and patterns for dates."""

    def __init__(self, language: str) -> None:
        locale, self._words = locale_for(language), words_for(language)
        self.months = numbered(locale.months) | ({"Sept": 9} if locale.language == "en" else {})
        self._long_names = {*locale.months["format"]["wide"].values()}
        self._month_first = locale.date_formats["short"].pattern.startswith("M")
        # English is written with either first, and only a region says which.
        self._is_unsure = self._month_first and not locale.territory
        self._dots_days = locale.date_formats["long"].pattern.startswith("d.")
        day = r"(?<![\d.,:])\d\d?(?![.,:]?\d)"
        ordinal = f"(?:st|nd|rd|th|er)?{END}"
        self._named = rf"""(?:(?P<day>{day}){ordinal}(?:\.[ ]?|[ ](?:of[ ]|de[ ])?|-))?
            {START}(?P<month>{any_of(self.months)}){END}(?:\.(?=[ ]\d))?
            (?(day)|(?:[ ](?:the[ ])?(?P<late_day>{day}){ordinal}(?!%|[ ]?[ap]\.?m\b|[ ]Uhr))?)
            (?:(?:,?[ ](?:of[ ]|de[ ])?|-)(?P<year>[12]\d{{3}})(?![.,]?\d))?"""

    def dates(self, text: str, strict: bool) -> Iterator[Date]:
        for match in _NUMERIC.finditer(text):
            yield self._numeric(match, strict)
        for match in _HAN_DATE.finditer(text):
            if date := _date(match, *map(han_value, match.group("year", "month", "day"))):
                yield date
        has_month = any(map(text.__contains__, self.months))  # the pattern is slow to build and run
        for match in re.finditer(self._named, text, re.VERBOSE) if has_month else ():
            year, day = han_value(match["year"]), han_value(match["day"] or match["late_day"])
            date = _date(match, year, self.months[match["month"]], day)
            if date and (not strict or self._is_date(text, date)):
                date.is_misspelt = bool(day) and self._dots_days != ("." in match[0][:3])
                yield date

    def _numeric(self, match: re.Match[str], strict: bool) -> Date:
        unread = Date(*match.span(), match[0], None, None, None)
        if match[1]:
            return _date(match, int(match[1]), int(match[3]), int(match[4])) or unread
        year, first, second = int(match[8]), int(match[5]), int(match[7])
        by_day, by_month = _date(match, year, second, first), _date(match, year, first, second)
        if not strict or not self._month_first:
            return (by_month if self._month_first else by_day) or unread
        if match[6] == "." or not by_month:
            return by_day or unread
        return unread if self._is_unsure and by_day and first != second else by_month

    def _is_date(self, text: str, date: Date) -> bool:
        """Tell whether a month's name is no person or verb, and no part of a product's name."""
        before, after = text[max(0, date.start - 14) : date.start], text[date.end :]
        is_in_name = not self._words.capitalises_nouns and re.match("['’]| [A-Z][a-z]", after)
        if date.year or date.day:  # but Windows 10 May 2019 Update
            return not (is_in_name and date.year and re.search(r"[A-Z]\w{3,} $", before))
        follows_cue = re.search(rf"(?i)\b(?:{self._words.before_month})[- ]$", before)
        return bool(follows_cue) and not is_in_name and date.text in self._long_names


@lru_cache(256)
def calendar(language: str) -> Calendar:
    return Calendar(language)


def _date(
    match: re.Match[str], year: int | None, month: int | None, day: int | None
) -> Date | None:
    """Return the date, if there is such a day."""
    try:
        datetime.date(LEAP_YEAR if year is None else year, month or 0, 1 if day is None else day)
    except ValueError:
        return None
    return Date(*match.span(), match[0], year, month, day)
