"""Each starter's corpora are written as files, with the weight that each has in training."""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import drills
from cleaning import Cleaner
from sources import APPS, SITES, TICO, Data, Text

from zhuyi.base.files import write_whole
from zhuyi.languages import HAN


class Corpus(NamedTuple):
    """One corpus of a mix. Where two have the same sentence, the earlier one keeps it."""

    read: Callable[[Data], Iterable[Text]]
    weights: dict[str, float]  # by the language that is not English; one without is left out
    manual: bool = True
    by_machine: bool = False


CORPORA = {
    "tatoeba": Corpus(lambda data: data.part("tatoeba", "train"), {"zh": 4, "de": 1.5}, False),
    "tico": Corpus(lambda data: data.pairs(TICO), {"zh": 2}, False),
    "facts": Corpus(lambda data: drills.facts(data.language), {"zh": 1, "de": 1}, False),
    "apps": Corpus(lambda data: data.aligned(APPS[data.language]), {"zh": 6, "de": 6}),
    "interface": Corpus(lambda data: data.part("docs", "interface"), {"zh": 4, "de": 4}),
    "labels": Corpus(lambda data: drills.labels(data.manual("human")), {"zh": 3, "de": 3}, False),
    "sites": Corpus(lambda data: data.aligned(SITES[data.language]), {"zh": 3, "de": 4}),
    "django": Corpus(Data.django, {"zh": 2}),
    "community": Corpus(lambda data: data.manual("community"), {"zh": 3}),
    "wider-human": Corpus(lambda data: data.manual("wider-human"), {"zh": 2, "de": 3}),
    "human": Corpus(lambda data: data.manual("human"), {"zh": 1, "de": 1}),
    "wider-machine": Corpus(
        lambda data: data.manual("wider-machine"), {"zh": 2, "de": 1}, by_machine=True
    ),
}
BACK_TRANSLATED = {"zh": 2.0}  # its weight, by the source language of a starter that learns from it
UNBOLD = 0.4  # In manuals a button's name is nearly always bold, and elsewhere it is not.
UNSPACED = 0.4  # of Chinese sources, which have no blanks around Latin words

_WIDE = f"{HAN.pattern}|[，。、；：？！（）“”]"
_BETWEEN_WIDE = re.compile(f"(?<={_WIDE}) +(?={_WIDE})")
_BESIDE_LATIN = re.compile(
    f"(?<={HAN.pattern}) ?(?=[A-Za-z0-9])|(?<=[A-Za-z0-9]) ?(?={HAN.pattern})"
)


def written(path: Path, pairs: Iterable[Text]) -> Path:
    write_whole(path, "".join(f"{first}\t{second}\n" for first, second in pairs))
    return path


def mix(data: Data, source: str, out: Path) -> dict[Path, float]:
    """Return the files for a starter from `source`, in its direction, with their weights."""
    chosen = {name: corpus for name, corpus in CORPORA.items() if data.language in corpus.weights}
    clean = {name: data.scratch / f"{name}.en-{data.language}.tsv" for name in chosen}
    if not all(path.exists() for path in clean.values()):
        cleaner = Cleaner(data)
        for name, (read, _, manual, by_machine) in chosen.items():
            written(clean[name], cleaner.clean(read(data), manual, by_machine))
        print(f"Dropped: {dict(cleaner.dropped)}")
    weights = {name: corpus.weights[data.language] for name, corpus in chosen.items()}
    if source in BACK_TRANSLATED:
        weights["back"], clean["back"] = BACK_TRANSLATED[source], data.scratch / "back.tsv"
        if not clean["back"].exists():
            written(clean["back"], Cleaner(data).clean(data.back_translated(), True, False))
    out.mkdir(exist_ok=True)
    for name, path in clean.items():
        if not (out / f"{name}.tsv").exists():
            written(out / f"{name}.tsv", _styled(data.pairs(path), source, data.language))
    return {out / f"{name}.tsv": weight for name, weight in weights.items()}


def _styled(pairs: Iterable[Text], source: str, language: str) -> Iterator[Text]:
    """Yield pairs in a starter's direction, so that it reads many styles and writes one."""
    chance = random.Random(0).random
    for english, other in pairs:
        if "**" in english and chance() < UNBOLD:
            english, other = english.replace("**", ""), other.replace("**", "")
        if language == "zh":
            blank = "" if source == "zh" and chance() < UNSPACED else " "
            other = _BESIDE_LATIN.sub(blank, _BETWEEN_WIDE.sub("", other))
            other = other.replace("您", "你") if source == "en" else other
        yield (english, other) if source == "en" else (other, english)
