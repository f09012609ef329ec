"""The numbers of a translation are compared with its source's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from decimal import Decimal

from zhuyi.facts.amounts import amounts, counts_in_myriads, written_in

SPELLED_OUT = {str(n) for n in range(13)}  # writers often put these in words

_DIGIT = re.compile(r"\d")
# With its unit or its name, as in 300Mi and IPv6, but without the ending of 21st or 1990s.
_WORD = re.compile(r"[A-Za-z]*\d+(?:[.,:]\d+)*(?!(?:st|nd|rd|th|s)\b)[A-Za-z0-9]*|\d+")
_SCALE = re.compile(r"[万亿萬億]|illion|illiard|thousand|\bM(?:io|rd)\b", re.IGNORECASE)
_AFTERNOON = re.compile(r"\d ?p\.?m\b|下午|晚上", re.IGNORECASE)


def _numbers(text: str, thousands: str) -> Counter[str]:
    text = _DIGIT.sub(lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    # In India the higher groups have two digits.
    grouped = rf"(?<![\d.,])[1-9]\d{{0,2}}(?:,\d\d)*(?:[{thousands}]\d{{3}})+(?!\d)"
    text = re.sub(grouped, lambda number: re.sub(r"\D", "", number[0]), text)
    found: Counter[str] = Counter()
    for number in re.findall(r"\d+(?:[.,:٫]\d+)*", text):
        first, *rest = re.split(r"\D", number)
        if len(rest) == 1:  # a decimal or a time
            found[f"{first.lstrip('0') or 0}.{rest[0]}".rstrip("0").rstrip(".")] += 1
        else:  # a whole number, or a date, whose parts change places between languages
            found.update(part.lstrip("0") or "0" for part in (first, *rest))
    return found


def lost_numbers(source: str, output: str) -> list[str]:
    """Those of `source` that `output` lacks, however each separates decimals and thousands."""
    if not _DIGIT.search(source):
        return []
    context, lost, scaled = source + output, [], set[str]()
    if counts_in_myriads(context):
        source, output = _in_digits(source, scaled), _in_digits(output, scaled)
    for thousands in ".,'’٬ ", ".,'’٬":  # a space may group digits, or stand between two numbers
        before, after = _numbers(source, thousands), _numbers(output, thousands)
        new = after - before
        lost = [n for n in before - after if new or n not in SPELLED_OUT]
        lost = [n for n in lost if not any(_converts(n, other, context, scaled) for other in new)]
        if not lost:
            break
    return lost


def _digits(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _in_digits(text: str, scaled: set[str]) -> str:
    """With each amount written out, and added to `scaled`."""
    parts, done = [], 0
    for start, end, value in amounts(text):
        scaled.add(_digits(value))
        parts += [text[done:start], f"({_digits(value)})"]
        done = end
    return "".join(parts) + text[done:]


def _converts(number: str, other: str, context: str, scaled: Collection[str]) -> bool:
    """300万 is 3 with a word for million, and 5 p.m. is 17 Uhr."""
    if number.replace(".", "").strip("0") != other.replace(".", "").strip("0"):
        hours = abs(float(number) - float(other))
        return abs(hours - 12) < 1e-6 and bool(_AFTERNOON.search(context))
    small, large = sorted([number, other], key=Decimal)
    if small in scaled or large in scaled:
        zeros = Decimal(large).adjusted() - Decimal(small).adjusted()
        return small not in scaled and zeros % 3 == 0
    return bool(_SCALE.search(context))


def words_with(
    numbers: Collection[str], source: str, language: str
) -> Iterator[tuple[int, int, str]]:
    """Where the source writes these results of `lost_numbers`, and what `language` has for each."""
    if not numbers:
        return
    for start, end, value in amounts(source):
        if _digits(value) in numbers:
            yield start, end, written_in(language, value)
    for word in _WORD.finditer(source):
        if any(n in numbers for n in _numbers(word[0], ".,")):
            yield *word.span(), word[0]
