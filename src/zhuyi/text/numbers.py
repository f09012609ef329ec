"""Whether a translation kept the source's numbers."""

import re
import unicodedata
from collections import Counter

SPELLED_OUT = {str(n) for n in range(13)}  # writers often put these in words

_DIGIT = re.compile(r"\d")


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
        lost = [n for n in before - after if after - before or n not in SPELLED_OUT]
        if not lost:
            break
    return lost
