"""Sequence tasks that are no translation. Each gives pairs to train on, and unseen ones to test."""

import random
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs

Pairs = list[tuple[str, str]]

MADE, TESTED = 20_000, 500
ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def digits(change: Callable[[list[str]], list[str]], gap: str, _: Path) -> Pairs:
    chance = random.Random(0)
    rows = [chance.choices("0123456789", k=chance.randint(3, 7)) for _ in range(MADE)]
    return [(gap.join(row), gap.join(change(row))) for row in rows]


def dates(_: Path) -> Pairs:
    """Return pairs such as 1984-03-21 and `March twenty-one, nineteen eighty-four`."""

    def words(number: int) -> str:
        tens, ones = divmod(number, 10)
        if number < 20:
            return ONES.split()[number]
        return TENS.split()[tens - 2] + f"-{words(ones)}" * bool(ones)

    def spelled(day: date) -> str:
        century, year = divmod(day.year, 100)
        rest = "hundred" if not year else "oh " * (year < 10) + words(year)
        return f"{day:%B} {words(day.day)}, {words(century)} {rest}"

    days = [date(1700, 1, 1) + timedelta(n) for n in random.Random(0).sample(range(10**5), MADE)]
    return [(day.isoformat(), spelled(day)) for day in days]


def full_stop(tatoeba: Path) -> Pairs:
    english = (p.source for p in read_pairs(tatoeba / "en-de.train.tsv", CorpusOptions("en", "de")))
    return [(sentence[:-1], sentence) for sentence in english if sentence.endswith(".")]


def pinyin(tatoeba: Path) -> Pairs:
    from pypinyin import Style, lazy_pinyin

    chinese = (p.target for p in read_pairs(tatoeba / "en-zh.train.tsv", CorpusOptions("en", "zh")))
    return [(text, " ".join(" ".join(lazy_pinyin(text, Style.TONE)).split())) for text in chinese]


CHANGES = {"copy": list, "reverse": lambda row: row[::-1], "sort": sorted}
TASKS: dict[str, Callable[[Path], Pairs]] = {
    **{name: partial(digits, change, " ") for name, change in CHANGES.items()},
    "reverse-unspaced": partial(digits, CHANGES["reverse"], ""),
    "full-stop": full_stop,
    "dates": dates,
    "pinyin": pinyin,
}


def split(pairs: Pairs) -> tuple[Pairs, Pairs]:
    """Return the pairs for training and for the test. No source is in both."""
    targets = dict(pairs)
    tested = set(random.Random(1).sample(sorted(targets), TESTED))
    return [p for p in pairs if p[0] not in tested], [(s, targets[s]) for s in sorted(tested)]
