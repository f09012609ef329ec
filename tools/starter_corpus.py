"""What a starter learns from: a mix of public corpora, less noise and whatever is tested on."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.facts import compare, find_facts, lost_numbers
from zhuyi.languages import HAN

Text = tuple[str, str]  # English, and the other language

TICO = "formats/tmx/tico19.en-zh.tmx"


class Ingredient(NamedTuple):
    file: str
    copies: int = 1
    by_machine: bool = False


MIXES = {
    "zh": [
        Ingredient("tatoeba/en-zh.train.tsv", 5),
        Ingredient("docs/en-zh.interface.tsv", 4),
        Ingredient(TICO, 2),
        Ingredient("docs/en-zh.human.tsv.gz"),
        Ingredient("docs/en-zh.machine.tsv.gz", by_machine=True),
    ],
    "de": [
        Ingredient("tatoeba/en-de.train.tsv", 2),
        Ingredient("docs/en-de.interface.tsv", 4),
        Ingredient("docs/en-de.human.tsv.gz"),
        Ingredient("docs/en-de.machine.tsv.gz", by_machine=True),
    ],
}

_SPAN = re.compile(r"`[^`]*`|<[^<>]*>|\]\([^()]*\)|&\w+;")
_IDENTIFIER = re.compile(r"\b\w*(?:[a-z][A-Z]|[_\d])\w*", re.ASCII)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff\xad]")
_WIDE = f"{HAN.pattern}|[，。、；：？！（）“”]"
_BETWEEN_WIDE = re.compile(f"(?<={_WIDE}) +(?={_WIDE})")
_BESIDE_LATIN = re.compile(
    f"(?<={HAN.pattern}) ?(?=[A-Za-z0-9])|(?<=[A-Za-z0-9]) ?(?={HAN.pattern})"
)
# Marks of the publisher's translation engine: it moves blanks, and misreads [in] and [out].
_ENGINE_MARKS = re.compile(r'^\\?\[(in|out)\b|[`>*] -\w|[`>*] [.,]( |$)|" \*|\* "|\w \+ |# A\d')


def pairs_of(path: Path, language: str) -> list[Text]:
    return [pair[:2] for pair in read_pairs(path, CorpusOptions("en", language)) if not pair.skip]


def news(data: Path, language: str) -> list[Text]:
    """For Chinese, the Wikinews articles of TICO-19, which are therefore not learned from."""
    if language == "de":
        return pairs_of(data / "wmt14/sample", language)
    units = etree.parse(data / TICO).xpath("//tu[starts-with(@tuid, 'Wikinews')]")
    return [(unit.findtext("tuv[1]/seg"), unit.findtext("tuv[2]/seg")) for unit in units]


def _key(text: str) -> str:
    """The same for two texts that differ only in case, signs and markup."""
    return re.sub(r"[\W_]", "", _SPAN.sub("", text)).casefold()


def _tested(data: Path, language: str) -> set[str]:
    files = [*data.glob("*/*.valid.tsv"), *data.glob("*/*.test.tsv"), *data.glob("tags/*.tsv")]
    rows = [line.split("\t") for path in files for line in path.read_text("utf-8").splitlines()]
    return {_key(side) for row in [*rows, *news(data, language)] for side in row[:2]}


def _noise(english: str, other: str, language: str, by_machine: bool) -> str | None:
    prose, translated = _SPAN.sub(" ", english), _SPAN.sub(" ", other)
    if not re.search(r"\b[A-Za-z][a-z]", _IDENTIFIER.sub("", prose)):
        return "no prose"
    unchanged = not HAN.search(translated) if language == "zh" else _key(english) == _key(other)
    if unchanged and len(prose.split()) > 2:
        return "untranslated"
    if Counter(re.findall("`[^`]*`", english)) != Counter(re.findall("`[^`]*`", other)):
        return "other code"
    if by_machine:
        narrow = language == "zh" and re.search(f'{HAN.pattern} ?[;,.":?(]', translated)
        moved = re.search(r"[`>] *[.。]?$", other) and not re.search(r"[`>] *\.?$", english)
        german = language == "de" and moved  # in Chinese, a span may rightly come last
        if narrow or german or _ENGINE_MARKS.search(other) or _ENGINE_MARKS.search(english[:6]):
            return "the engine's faults"
        facts = find_facts(prose, "en", language, knows=lambda _: True)
        corrected, lost = compare(facts, translated, language)
        if lost_numbers(lost, corrected, language):
            return "other numbers"
    return None


def mixed(
    data: Path, source: str, target: str, dropped: Counter[str], machine_made: bool = True
) -> Iterator[Text]:
    """Pairs in the starter's direction. `dropped` counts the others by reason."""
    language = target if source == "en" else source
    tested, seen, chance = _tested(data, language), set[str](), random.Random(0).random
    for file, copies, by_machine in MIXES[language]:
        if by_machine and not machine_made:
            continue
        manual = file.startswith("docs/")
        for pair in pairs_of(data / file, language):
            english, other = (_INVISIBLE.sub("", side) for side in pair)
            # Manuals say the same of thousands of names.
            pattern = _key(_IDENTIFIER.sub("X", english)) if manual else None
            reason = manual and _noise(english, other, language, by_machine)
            if not reason and (_key(english) in tested or _key(other) in tested):
                reason = "tested on"
            if reason := reason or (pattern in seen and "repeated"):
                dropped[reason] += 1
                continue
            if pattern:
                seen.add(pattern)
            for _ in range(copies):
                if language == "zh" and manual:
                    # It writes one style of spacing, and reads both.
                    blank = "" if source == "zh" and chance() < 0.4 else " "
                    other = _BESIDE_LATIN.sub(blank, _BETWEEN_WIDE.sub("", other))
                yield (english, other) if source == "en" else (other, english)


def finishing(data: Path, source: str, target: str) -> Iterator[Text]:
    """A short last course, against two habits that the manuals teach.

    The publisher's engine splits German compounds, so only people's translations are here. And a
    button's name is nearly always bold, so here it mostly is not.
    """
    chance = random.Random(0).random
    for first, second in mixed(data, source, target, Counter(), machine_made=False):
        if "**" in first and chance() < 0.8:
            yield first.replace("**", ""), second.replace("**", "")
        elif chance() < 0.18:
            yield first, second
