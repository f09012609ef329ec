"""The pairs that fine-tuning replays are written by starters, and no source is a corpus's own.

A corpus's sentence is translated into a starter's source language, and the starter translates that.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from cleaning import key
from sources import Data, Text

from zhuyi import Translator

# How many sentences each corpus gives. Everyday ones are short, and are forgotten first.
SAMPLES = {"tatoeba": 16_000, "human": 12_000, "wider-human": 1500, "sites": 1500}
SAMPLES |= {"facts": 700, "labels": 700}
LONGEST = 140  # characters of English
SHORT, ALTERNATIVES = 50, 3  # the best translation of a short sentence is often the corpus's own


def replay_pairs(data: Data, starter: Path, reverse: Path, threads: int | None) -> list[Text]:
    """Return pairs in the starter's direction, in random order."""
    forward, backward = (Translator(model, threads=threads) for model in (starter, reverse))
    dice, known, seeds = random.Random(0), {*map(key, data.tested())}, list[Text]()
    for path in sorted(data.scratch.glob(f"*.en-{data.language}.tsv")):
        pairs, count = data.pairs(path), SAMPLES.get(path.name.partition(".")[0], 0)
        known.update(key(source) for source, _ in data.directed(forward.source, pairs))
        pairs = [pair for pair in pairs if len(pair[0]) <= LONGEST]
        seeds += dice.sample(pairs, min(count, len(pairs)))

    def sources() -> Iterator[str]:
        for is_short, n_best in (True, ALTERNATIVES), (False, 1):
            chosen = [pair for pair in seeds if (len(pair[0]) <= SHORT) == is_short]
            targets = [target for _, target in data.directed(forward.source, chosen)]
            for result in backward.stream(targets, beam=n_best, n_best=n_best):
                new = (each.text for each in result.candidates if key(each.text) not in known)
                if not result.warnings and (text := next(new, None)):
                    known.add(key(text))
                    yield text

    results = forward.stream([*sources()], beam=2)
    pairs = [(result.source, result.text) for result in results if not result.warnings]
    return dice.sample(pairs, len(pairs))
