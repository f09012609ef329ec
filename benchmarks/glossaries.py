"""What a glossary and a translation memory gain, and what they cost."""

import json
import os
import random
import re
import subprocess
import sys
from argparse import ArgumentParser
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.work import Work, machine, race

from zhuyi import Translator
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import prose_bleu

BANDS = 0, 0.2, 0.4, 0.6, 0.8, 0.99, 1.01

# In a process of its own, so that its time and memory are those of a start.
CHILD = """
import json, sys, time
start = time.perf_counter()
from zhuyi import Translator
model, glossary, memory, lines = json.load(sys.stdin)
translator = Translator(model, glossary=glossary, memory=memory)
ready = time.perf_counter()
list(translator.stream(lines))
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps([ready - start, time.perf_counter() - ready, peak / 1024]))
"""


def texts(translator: Translator, lines: list[str]) -> list[str]:
    return [result.text for result in translator.stream(lines)]


def terms(model: Path, data: Path) -> None:
    """Terms are found and checked here by plain matching, and not by Zhuyi's own code."""
    work, file = (
        Work.load(model, str(data / "terms/news.en-de.tsv")),
        data / "terms/glossary.en-de.tsv",
    )
    pairs = sorted(read_pairs(file, CorpusOptions("en", "de")), key=lambda pair: -len(pair.source))
    glossary = {pair.source: pair.target for pair in pairs}
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, glossary))})\b")
    runners = {
        "No glossary": partial(texts, Translator(model)),
        "Glossary": partial(texts, Translator(model, glossary=file)),
    }
    timings = race(runners, work.sources, rounds=2)
    for name, timing in timings.items():
        used = [
            glossary[term].casefold() in output.casefold()
            for source, output in zip(work.sources, timing.outputs, strict=True)
            for term in pattern.findall(source)
        ]
        speed = timings["No glossary"].median / timing.median
        print(
            f"{name}: {sum(used) / len(used):.1%} of {len(used)} terms used, "
            f"BLEU {work.bleu(timing.outputs):.2f}, {speed:.0%} of the speed"
        )


def bands(model: Path, data: Path, part: str) -> None:
    """A line's closeness is that of its closest sentence."""
    work = Work.load(model, str(data / f"kubernetes/en-zh.{part}.tsv"))
    plain = texts(Translator(model), work.sources)
    helped = [
        *Translator(model, memory=data / "kubernetes/en-zh.train.tsv.gz").stream(work.sources)
    ]
    closeness = [max((match.closeness for match in t.matches), default=0) for t in helped]
    print("| Closeness | Lines | Prose BLEU without | With the memory |")
    for low, high in [*pairwise(BANDS), (BANDS[0], BANDS[-1])]:
        if rows := [i for i, value in enumerate(closeness) if low <= value < high]:
            references = [work.references[i] for i in rows]
            before = prose_bleu([plain[i] for i in rows], references, "zh")
            after = prose_bleu([helped[i].text for i in rows], references, "zh")
            print(f"| {low} to {min(high, 1)} | {len(rows)} | {before:.1f} | {after:.1f} |")


def scale(model: Path, data: Path, sizes: list[int]) -> None:
    """The memory is real text, and past its end the same again with a made-up word in each pair."""
    files = [data / f"docs/en-zh.{kind}.tsv.gz" for kind in ("human", "machine")]
    real = [pair[:2] for pair in read_pairs(files, CorpusOptions("en", "zh"))]
    lines = Work.load(model, str(data / "docs/en-zh.test.tsv")).sources
    for size in sizes:
        with TemporaryDirectory() as scratch:
            memory, glossary = Path(scratch, "memory.tsv"), Path(scratch, "terms.tsv")
            with memory.open("w", encoding="utf-8") as file:
                for n in range(size):
                    turn, (source, target) = n // len(real), real[n % len(real)]
                    word = f" {'qwxzjkvbpg'[turn % 10]}{'ou' * (turn // 10)}ax" if turn else ""
                    file.write(f"{source}{word}\t{target}{word}\n")
            glossary.write_text("".join(_terms(real, size // 10)), encoding="utf-8")
            environment = os.environ | {"XDG_CACHE_HOME": scratch}
            given = {"Neither": [None, None], "First": [str(glossary), str(memory)]}
            for name in "First", "Neither", "Later", "Neither", "Later":
                job = json.dumps([str(model), *given.get(name, given["First"]), lines]).encode()
                output = subprocess.check_output(
                    [sys.executable, "-c", CHILD], input=job, env=environment
                )
                ready, seconds, peak = json.loads(output)
                print(
                    f"{size:,} pairs, {name}: ready in {ready:.1f} s, "
                    f"{len(lines) / seconds:.0f} lines a second, {peak:.0f} MB"
                )


def _terms(pairs: list[tuple[str, str]], count: int) -> list[str]:
    """Short headings and labels with their translations, and then made-up compounds of them."""
    short = {a.lower(): b for a, b in pairs if re.fullmatch(r"[A-Za-z]+( [A-Za-z]+){1,2}", a)}
    found, entries, chance = dict(islice(short.items(), count)), [*short.items()], random.Random(0)
    while len(found) < count:
        (a, first), (b, second) = chance.sample(entries, 2)
        found[f"{a} {b}"] = first + second
    return [f"{term}\t{translation[:100]}\n" for term, translation in found.items()]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["terms", "bands", "scale"])
    parser.add_argument("model", type=Path, help="t5-small for terms, or else English to Chinese")
    parser.add_argument("data", type=Path, help="holds terms/, kubernetes/ and docs/")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500_000, 5_000_000])
    arguments = parser.parse_args()
    print(machine())
    if arguments.what == "terms":
        terms(arguments.model, arguments.data)
    elif arguments.what == "bands":
        bands(arguments.model, arguments.data, arguments.part)
    else:
        scale(arguments.model, arguments.data, arguments.sizes)


if __name__ == "__main__":
    main()
