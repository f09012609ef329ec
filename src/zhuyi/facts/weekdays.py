"""The days of the week are read and written as a language has them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from zhuyi.facts.dates import calendar
from zhuyi.facts.fact import Correction, Fact
from zhuyi.facts.locales import any_of, locale_for, numbered
from zhuyi.facts.words import END, START, words_for

# Beside these, 周一 is no Monday: 每周一次 is once a week, and 两周三天 two weeks and three days.
_BEFORE_WEEK = re.compile(r"[\d一两兩几幾]$")
_AFTER_NUMBER = re.compile("[次直起样樣定般个個回遍度共天志]|小[时時]")


@dataclass
class Weekday(Fact):
    day: int  # 0 is Monday

    def is_kept_by(self, other: Fact) -> bool:
        return isinstance(other, Weekday) and self.day == other.day

    def written(self, language: str) -> str:
        return str(locale_for(language).days["format"]["wide"][self.day])

    def correction(self, other: Fact, language: str) -> Correction | None:
        is_weekday = isinstance(other, Weekday)
        return Correction(other.start, other.end, self.written(language)) if is_weekday else None


def weekdays(text: str, language: str, strict: bool) -> Iterator[Weekday]:
    """Yield the days that a text names. A short name, such as Sun, counts only before a date."""
    pattern, days, long_names = _names(language)
    for match in pattern.finditer(text):
        name, (start, end) = match[0].lower(), match.span()
        if name not in days:  # a letter that folds to another, as İ does
            continue
        if name not in long_names:
            is_day = _opens_date(text[end : end + 20], language)
        else:
            is_day = not strict or _stands_alone(text[:start], text[end:], language)
        if is_day:
            end += strict and text.startswith("s", end)
            yield Weekday(start, end, text[start:end], days[name])


@lru_cache(256)
def _names(language: str) -> tuple[re.Pattern[str], dict[str, int], set[str]]:
    locale, more = locale_for(language), words_for(language).weekdays
    days = {name.lower(): day for name, day in {**numbered(locale.days), **more}.items()}
    long_names = {name.lower() for name in (*locale.days["format"]["wide"].values(), *more)}
    return re.compile(f"{START}(?:{any_of(days)})", re.IGNORECASE), days, long_names


def _opens_date(after: str, language: str) -> bool:
    gap, dates = re.match(r"\.?,? ", after), calendar(language).dates(after, strict=False)
    return gap is not None and any(date.start == gap.end() and date.day for date in dates)


def _stands_alone(before: str, after: str, language: str) -> bool:
    """Tell whether a day is no part of a word or a name, unlike in Montage and Black Friday."""
    words = words_for(language)
    if not re.match(f"(?i)s?{END}|{words.morning}|{words.afternoon}|{words.night}", after):
        return False
    if _AFTER_NUMBER.match(after) or _BEFORE_WEEK.search(before):
        return False
    following = re.match(" ([A-Z][a-z]+)", after)
    opens_name = following and following[1] not in calendar(language).months
    ends_name = re.search(r"(?:\w [A-Z][a-z]+|^(?:Black|Cyber|Good|Patch)) $", before)
    return words.capitalises_nouns or not (opens_name or ends_name)
