"""Whether a translation kept the source's numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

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
    lost = []
    for thousands in ".,'’٬ ", ".,'’٬":  # a space may group digits, or stand between two numbers
        before, after = _numbers(source, thousands), _numbers(output, thousands)
        new = after - before
        lost = [n for n in before - after if new or n not in SPELLED_OUT]
        lost = [n for n in lost if not any(_converts(n, other, source + output) for other in new)]
        if not lost:
            break
    return lost


def _converts(number: str, other: str, context: str) -> bool:
    """3 million is 300万, and 5 p.m. is 17 Uhr."""
    if number.replace(".", "").strip("0") == other.replace(".", "").strip("0"):
        return bool(_SCALE.search(context))
    return abs(abs(float(number) - float(other)) - 12) < 1e-6 and bool(_AFTERNOON.search(context))


def words_with(numbers: Collection[str], source: str) -> list[re.Match[str]]:
    """Where the source writes these results of `lost_numbers`."""
    words = _WORD.finditer(source) if numbers else ()
    return [word for word in words if any(n in numbers for n in _numbers(word[0], ".,"))]
