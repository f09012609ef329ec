"""The quantities, dates and times of a text are read together, as they compete for its digits."""

from collections.abc import Sequence

from zhuyi.facts.dates import Date, calendar
from zhuyi.facts.fact import Fact, Knows
from zhuyi.facts.locales import locale_of
from zhuyi.facts.quantities import is_range, source_quantities, translated_quantities
from zhuyi.facts.quantity import Quantity
from zhuyi.facts.times import Time, times
from zhuyi.facts.weekdays import Weekday, weekdays


def source_values(text: str, language: str, target: str, knows: Knows) -> list[Fact]:
    """Return the values that a translation must have."""
    quantities = [*source_quantities(text, language, target, knows)]
    if not (locale_of(language) and locale_of(target)):
        return [*quantities]
    dates = [*calendar(language).dates(text, strict=True)]
    for date in dates:
        date.in_range = any(
            is_range(text, date, other, language) or is_range(text, other, date, language)
            for other in (*dates, *quantities)
        )
    facts: list[Fact] = [*dates]
    for fact in *weekdays(text, language, strict=True), *times(text, language, strict=True):
        if not any(fact.overlaps(other.start, other.end) for other in facts):
            facts.append(fact)
    return facts + [q for q in quantities if not any(_takes(fact, q, text) for fact in facts)]


def _takes(fact: Fact, quantity: Quantity, text: str) -> bool:
    """Tell whether a date or time has the number. In a range, days and years count alone."""
    if isinstance(fact, Date) and fact.in_range and quantity.text.isdecimal():
        is_month = text[quantity.end : quantity.end + 2].lstrip().startswith("月")
        return is_month and fact.overlaps(quantity.start, quantity.end)
    return fact.overlaps(quantity.start, quantity.end)


def translated_values(output: str, language: str, wanted: Sequence[Fact]) -> list[Fact]:
    """Return each way to read a translation's values, of the kinds that are wanted."""
    kinds, found = {*map(type, wanted)}, list[Fact]()
    if Date in kinds:
        found += calendar(language).dates(output, strict=False)
    if Weekday in kinds:
        found += weekdays(output, language, strict=False)
    if Time in kinds:
        found += times(output, language, strict=False)
    times_of_day = [fact for fact in found if isinstance(fact, Time) and not fact.is_mere_number]
    quantities = [*translated_quantities(output, language)]
    for quantity in quantities:
        quantity.is_in_time = any(t.overlaps(quantity.start, quantity.end) for t in times_of_day)
    return [*found, *quantities]
