"""Whether wrong corpora are named and clean ones are not, and what checking costs."""

import random
import re
import statistics
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from zhuyi.corpus.cleaning import MAX_LETTERS, Report, clean
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import READERS, find_corpora, read_pairs
from zhuyi.corpus.shifts import ShiftFinder
from zhuyi.corpus.spool import spool
from zhuyi.corpus.survey import ENOUGH, Survey

SPOILED = ["multi30k/train", "tatoeba/en-de.train.tsv", "tatoeba/en-zh.train.tsv"]
SPOILED += ["docs/en-de.human.tsv.gz", "docs/en-zh.human.tsv.gz"]
# The target languages of the files whose names do not give them.
TARGETS = {"ImportTest1A": "fr", "ImportTest1C": "ja", "ImportTest2A": "fr", "test-SMP": "be"}
TARGETS |= {"test-level2": "be", "toSegmentAndOrder": "fr", "withCDataSections": "fr"}
WITHIN, EXCERPT, PLACES = 200, 2000, 200  # lines; lines on each side of a shift; random places


def reading_of(corpus: Path) -> CorpusOptions:
    return CorpusOptions("en", TARGETS.get(corpus.stem, "zh" if "zh" in corpus.name else "de"))


def warnings(pairs: Iterable[Pair], reading: CorpusOptions) -> list[str]:
    survey = Survey(reading)
    for pair in clean(survey.watching(pairs), Report("Corpus")):
        survey.add(pair)
    return [*survey.warnings()]


def without_line(pairs: list[Pair], side: int, lost: int) -> Iterator[Pair]:
    """One side loses a line, and the other its last."""
    sides = [[pair.source for pair in pairs], [pair.target for pair in pairs]]
    del sides[side][lost], sides[1 - side][-1]
    for source, target, pair in zip(*sides, pairs, strict=False):
        yield Pair(source, target, pair.file, pair.line)


def miss_in_whole(pairs: list[Pair], reading: CorpusOptions, side: int, lost: int) -> float:
    said = " ".join(warnings(without_line(pairs, side, lost), reading))
    found = re.search(rf"shifted from about line (\d+).* 1 line {['below', 'above'][side]}", said)
    return abs(int(found[1]) - pairs[lost].line) if found else float("inf")


def miss_in_excerpt(pairs: list[Pair], side: int, lost: int) -> float:
    start, finder = max(0, lost - EXCERPT), ShiftFinder()
    spoiled = without_line(pairs[start : lost + EXCERPT], side, lost - start)
    finder.add([*spoiled])
    shift = finder.first_shift()
    found = shift and shift.offset == [1, -1][side]
    return abs(shift.first - pairs[lost].line) if shift and found else float("inf")


def spoil(corpus: Path) -> bool:
    reading = reading_of(corpus)
    pairs, chance = [*read_pairs(corpus, reading)], random.Random(0)
    places = [int(share * len(pairs)) for share in (0.01, 0.5, 0.95)]
    whole = [miss_in_whole(pairs, reading, side, lost) for lost in places for side in (0, 1)]
    places = chance.sample(range(len(pairs) - EXCERPT), PLACES)
    excerpts = [miss_in_excerpt(pairs, n % 2, lost) for n, lost in enumerate(places)]
    others = {
        "look swapped": [Pair(p.target, p.source, p.file, p.line) for p in pairs[:20_000]],
        "same text": [p._replace(target=p.source) for p in pairs[:20_000]],
        "too few": pairs[:3],
    }
    named = [kind for kind, wrong in others.items() if kind in str(warnings(wrong, reading))]
    print(
        f"{corpus}: shifts in the whole file missed by {whole} lines; in {PLACES} excerpts by a "
        f"median of {statistics.median(excerpts):.0f} and at most {max(excerpts)}; named: {named}",
        flush=True,
    )
    return max(whole + excerpts) <= WITHIN and len(named) == len(others)


def no_alarms(data: Path) -> bool:
    """A file with under ENOUGH sources is rightly called too small."""
    files = [path for path in sorted(data.rglob("*")) if "faults" not in path.parts]
    corpora = [path for path in files if {*"".join(path.suffixes).split(".")} & READERS.keys()]
    corpora = [path for path in corpora if "opus-mt" not in path.parts]
    corpora += [path.with_suffix("") for path in files if path.suffix == ".en"]
    alarms = count = small = 0
    for corpus in corpora:
        pairs = [*read_pairs(corpus, reading_of(corpus))]
        few = len({pair.source for pair in pairs}) < ENOUGH
        count, small = count + len(pairs), small + few
        for warning in warnings(pairs, reading_of(corpus)):
            if not (few and "too few" in warning):
                alarms += 1
                print(f"False alarm in {corpus}: {warning}")
    print(f"{len(corpora)} corpora, {small} of them tiny, {count:,} pairs: {alarms} false alarms")
    return not alarms


def cost(corpus: Path) -> None:
    reading, seconds = reading_of(corpus), {False: list[float](), True: list[float]()}
    for surveyed in [False, True] * 3:
        with TemporaryDirectory() as cache:
            files, start = find_corpora(corpus, reading), time.process_time()
            text = spool(Path(cache), "Corpus", files, reading, MAX_LETTERS, surveyed=surveyed)
            seconds[surveyed].append(time.process_time() - start)
    plain, checked = map(statistics.median, seconds.values())
    print(f"{corpus}: {text.count:,} pairs read in {plain:.1f} s, with all checks {checked:.1f} s")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with multi30k, tatoeba and docs")
    parser.add_argument("--only", choices=["spoiled", "clean", "cost"])
    parser.add_argument("--corpora", nargs="+", default=SPOILED, help="those to spoil and to time")
    arguments, passed = parser.parse_args(), []
    corpora = [arguments.data / name for name in arguments.corpora]
    if arguments.only in (None, "spoiled"):
        passed += [spoil(corpus) for corpus in corpora]
    if arguments.only in (None, "clean"):
        passed.append(no_alarms(arguments.data))
    if arguments.only in (None, "cost"):
        for corpus in corpora:
            cost(corpus)
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
