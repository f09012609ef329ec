"""Times of day are read and written as a language has them: 3:30 p.m., 15:30 Uhr, 下午三点半."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from zhuyi.facts.fact import Correction, Fact
from zhuyi.facts.locales import any_of, locale_for, with_plain_blanks
from zhuyi.facts.numbers import HAN_NUMBER, han_value
from zhuyi.facts.quantity import Quantity
from zhuyi.facts.words import BLANK, END, START, words_for

_HINT = r"\d(?:[:：]| ?h ?)\d|(?<![a-z])[ap](?:\.\s?)?m(?![a-z])|[点點时時]"
_QUARTERS = {"半": 30, "一刻": 15, "三刻": 45}
_HAN_MINUTES = rf"半|[一三]刻|\d\d?|零?{HAN_NUMBER}(?=[ ]?分|\W|$)"
# In "ten past five" and 五点差十分, the minutes are not read, and so the hour is not either.
_BEFORE_MINUTES = re.compile(
    r"(?:\d|five|ten|twenty|fünf|zehn|zwanzig|inute[ns]) (?:past|nach|vor) $"
)
_AFTER_MINUTES = re.compile("差|过")


@dataclass
class Time(Fact):
    hours: tuple[int, ...]  # what it may be, from 0 to 23: 3:30 has 3 and 15, and 3:30 p.m. has 15
    minute: int
    second: int | None = None
    is_bare: bool = False  # it is only digits, which any language reads. It may be a ratio, too
    is_mere_number: bool = False  # the three of "at three this afternoon"
    is_vague: bool = False  # 7点, in a translation, does not say which half of the day

    def is_kept_by(self, other: Fact) -> bool:
        if isinstance(other, Time):
            seconds = (None, 0) if self.second is None else (self.second,)  # a timestamp keeps :00
            is_same = self.minute == other.minute and other.second in seconds
            is_same &= not (other.is_vague and len(self.hours) == 1)
            return is_same and not {*self.hours}.isdisjoint(other.hours)
        is_bare = isinstance(other, Quantity) and not (other.unit or other.is_in_time)
        number = other.number if isinstance(other, Quantity) and is_bare else None
        return bool(number and not self.minute and self.hours[1:] and number.value == self.hours[0])

    def written(self, language: str) -> str:
        if self.is_bare:
            return self.text
        from babel.dates import format_time  # slow to import, and needed only for a repair

        locale, seconds = locale_for(language), "" if self.second is None else ":ss"
        time = datetime.time(self.hours[0], self.minute, self.second or 0)
        pattern = locale.time_formats["medium" if seconds else "short"].pattern
        if self.hours[1:] or "h" not in pattern:  # it must claim no half of the day by a guess
            return words_for(language).time.format(
                format_time(time, f"H:mm{seconds}", locale=locale)
            )
        return with_plain_blanks(format_time(time, pattern.replace("B", "a"), locale=locale))

    def correction(self, other: Fact, language: str) -> Correction | None:
        if isinstance(other, Time) and not other.is_mere_number:
            return Correction(other.start, other.end, self.written(language))
        return None


class Clock:
    """A clock has one language's pattern for times."""

    def __init__(self, language: str) -> None:
        locale, self._words = locale_for(language), (words := words_for(language))
        self._writes_am_pm = "h" in locale.time_formats["short"].pattern
        self._hours = {word: value for value, word in enumerate(words.ones.split()[1:13], 1)}
        # Many locales have the Latin AM and PM, which are read apart.
        names = {h: locale.day_periods["format"]["abbreviated"][h] for h in ("am", "pm")}
        am, pm = (any_of([] if name.isascii() else [name]) for name in names.values())
        halves = {"am": f"{words.morning}|{am}", "pm": f"{words.afternoon}|{pm}"}
        self._halves = {
            half: re.compile(pattern, re.IGNORECASE)
            for half, pattern in (halves | {"night": words.night}).items()
        }
        period = "|".join(pattern.pattern for pattern in self._halves.values())
        # A full stop after p.m. is left to the sentence if that ends there. "am" is a German word.
        latin = (
            rf"[ap]\.{BLANK}?m(?:\.(?!$))?|pm|{'am' if self._writes_am_pm else '(?-i:AM)|(?<! )am'}"
        )
        parts = [
            f"(?:{START}(?P<before>{period}) ?)?",
            f"(?:{START}(?P<offset>{any_of(words.before_hour)}) )?",
            rf"(?<![\d.,a-z])(?<!\d:)(?P<hour>\d\d?|{HAN_NUMBER}|{START}(?:{any_of(self._hours)}){END})",
            r"(?:(?P<mark>[:：.]| Uhr | ?h ?)(?P<minute>[0-5]\d)(?:[:：](?P<second>[0-5]\d))?",
            "| ?(?P<han>[点點时時](?![间間候])[钟鐘整]?)",
            f"(?: ?(?P<han_minute>{_HAN_MINUTES})(?: ?分)?)?)?",
            rf"(?![:.,]?\d)(?:{BLANK}?(?P<latin>{latin}){END}(?P<again> (?:{latin}){END})?)?",
            f"(?:{BLANK}?(?P<clock>{words.clock}){END})?(?: (?P<after>{period}){END})?",
        ]
        self._pattern = re.compile("".join(parts), re.IGNORECASE)

    def times(self, text: str, strict: bool) -> Iterator[Time]:
        for match in self._pattern.finditer(text):
            hour = self._hours.get(match["hour"].lower()) or han_value(match["hour"]) or 0
            minutes = match["minute"] or match["han_minute"]
            minute = _QUARTERS.get(minutes) or han_value(minutes) or 0
            if offset := self._words.before_hour.get((match["offset"] or "").lower()):
                hour, minute = (hour, offset) if offset > 0 else (hour - 1 or 12, 60 + offset)
            if not 0 <= hour <= 24 or minute > 59:
                continue
            hours, span = self._hours_of(match, hour % 24, strict), match.span()
            if self._is_time(match, strict):
                is_bare = not re.search(r"[^\d:]", match[0])
                time = Time(*span, match[0], hours, minute, han_value(match["second"]), is_bare)
                time.is_vague = bool(match["han"]) and not match["before"] and hours == (hour,)
                time.is_vague &= hour < 12
                yield time
            elif not strict and (minutes or hours[1:]):
                yield Time(*span, match[0], hours[not minutes :], minute, is_mere_number=True)

    def _is_time(self, match: re.Match[str], strict: bool) -> bool:
        text, (start, end) = match.string, match.span()
        if _AFTER_MINUTES.match(text, end) or (
            not match["minute"] and _BEFORE_MINUTES.search(text, max(0, start - 16), start)
        ):
            return False
        if match["han"]:  # 三点 may be three points, and 一点 is a little
            is_plain = match["han"][1:] or re.search("[分半刻]$", match[0])
            return bool(match["before"] or is_plain or not strict)
        is_hour = match["after"] and (not strict or re.match("in |at ", match["after"]))
        has_minutes = match["mark"] and match["mark"] != "."
        return any([match["latin"], match["clock"], match["offset"], is_hour, has_minutes])

    def _hours_of(self, match: re.Match[str], hour: int, strict: bool) -> tuple[int, ...]:
        if match["latin"]:
            is_foreign = not strict and (hour > 12 or match["again"] or not self._writes_am_pm)
            return () if is_foreign else (_in_half(hour, f"{match['latin'][0].lower()}m"),)
        if period := match["before"] or match["after"]:
            half = next(half for half, pattern in self._halves.items() if pattern.fullmatch(period))
            return (hour if period == "中午" and hour > 10 else _in_half(hour, half),)
        if strict:
            by_the_clock = match["clock"] and match["minute"] and not self._writes_am_pm  # 9:30 Uhr
            is_exact = hour > 12 or match["hour"].startswith("0") or by_the_clock
            has_half = any(pattern.search(match.string) for pattern in self._halves.values())
            # 6 Uhr is not 6 p.m. unless the sentence says so, but nor is it surely 6 a.m.
            is_early = match["clock"] and not (self._writes_am_pm or has_half)
            return (hour,) if is_exact else (hour, hour if is_early else (hour + 12) % 24)
        if self._writes_am_pm and (match["mark"] == "." or (hour > 12 and match["mark"] != ":")):
            return ()  # 17.20 and 21 o'clock are half German
        halves = [half for half, pattern in self._halves.items() if pattern.search(match.string)]
        return hour, *(_in_half(hour, half) for half in halves)


def _in_half(hour: int, half: str) -> int:
    is_late = half == "pm" or (half == "night" and 6 <= hour < 12)
    return hour if hour > 12 else hour % 12 + 12 * is_late


def times(text: str, language: str, strict: bool) -> Iterator[Time]:
    """Yield the times of day in a text. Most sources have no hint of one, and need no `Clock`."""
    words = words_for(language)
    halves = words.morning, words.afternoon, words.night
    hint = "|".join([_HINT, words.clock, *halves, *words.before_hour]).lower()
    if not strict or re.search(hint, text.lower()):
        yield from _clock(language).times(text, strict)


@lru_cache(256)
def _clock(language: str) -> Clock:
    return Clock(language)
