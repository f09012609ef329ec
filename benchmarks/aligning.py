"""How right, how fast and how useful the pairs of `zhuyi align` are."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.work import machine

from zhuyi import Translator
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import prose_bleu
from zhuyi.jobs.aligning import AlignJob

LANGUAGES = "--from", "en", "--to", "zh"


def unpacked(data: Path, name: str, scratch: Path) -> Path:
    with tarfile.open(data / "projects" / f"{name}.tar.xz") as archive:
        archive.extractall(scratch / name, filter="data")
    return scratch / name


def zhuyi(*arguments: str | Path) -> tuple[float, float, float]:
    """Run the command, and return its wall time, its CPU time and its peak memory in MB."""
    start, command = time.perf_counter(), [sys.executable, "-m", "zhuyi", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = child.stderr.read().decode() if child.stderr else ""
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(said)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def pairs_in(path: Path) -> list[tuple[str, str]]:
    return [pair[:2] for pair in read_pairs(path, CorpusOptions("en", "zh"))]


def translated_pages(site: Path, language: str = "zh") -> list[Path]:
    names = (path.relative_to(site / language) for path in (site / language).rglob("*.md"))
    return sorted((name for name in names if (site / "en" / name).exists()), key=Path.as_posix)


def copy_pages(site: Path, names: list[Path], to: Path, under: str = "") -> Path:
    for language in "en", "zh":
        for name in names:
            (path := to / language / under / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(site / language / name, path)
    return to


def accuracy(data: Path, scratch: Path) -> None:
    """Compare with the publisher's own pairs. Settings were chosen on every second page."""
    drifted = unpacked(data, "drifted", scratch)
    for language in "zh", "de":
        site, out = drifted / f"en-{language}", scratch / "pairs.tsv"
        truth = [line.split("\t") for line in (site / "truth.tsv").read_text("utf-8").split("\n")]
        unseen = {name.name for name in translated_pages(site, language)[1::2]}
        for model in f"en-{language}", None:
            score = Translator(model).score if model else None
            AlignJob(site / "en", site / language, ("en", language), str(out)).run(score)
            judged = [*_judged(truth[:-1], pairs_in(out))]
            halves = {"all pages": judged, "unseen half": [j for j in judged if j[0] in unseen]}
            for which, rows in halves.items():
                _, wanted, found, right, exact = (
                    sum(map(bool, column)) for column in zip(*rows, strict=True)
                )
                print(
                    f"en-{language}, {model or 'no model'}, {which}: precision "
                    f"{100 * right / found:.1f}, recall {100 * exact / wanted:.1f}"
                )


def _judged(truth: list[list[str]], pairs: list[tuple[str, str]]) -> Iterator[tuple[object, ...]]:
    """Yield a row for each English sentence that is plain, unique, and five words or longer.

    It has the page, and whether the sentence has a translation, is in a pair, is only in pairs
    that hold its translation, and is a pair by itself.
    """

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    everything = "|".join(bare(english) for _, english, _ in truth)
    found = [(bare(source), bare(target)) for source, target in pairs]
    for page, english, translation in truth:
        source, target = bare(english), bare(translation)
        is_plain = len(english.split()) >= 5 and not re.search(r"[`*\[<&\\]", english + translation)
        if is_plain and source != target and everything.count(source) == 1:
            holding = [pair for pair in found if source in pair[0]]
            is_right = holding and target and all(target in pair[1] for pair in holding)
            yield page, target, holding, is_right, (source, target) in holding


def _timed(what: str, source: Path, target: Path, scratch: Path) -> tuple[float, float, float]:
    wall, cpu, peak = zhuyi("align", source, target, *LANGUAGES, "-o", out := scratch / "pairs.tsv")
    print(f"{what}: {len(pairs_in(out)):,} pairs, {wall:.1f} s ({cpu:.1f} of CPU), {peak:.0f} MB")
    return wall, cpu, peak


def speed(data: Path, scratch: Path) -> None:
    site = unpacked(data, "fastapi", scratch)
    _timed("FastAPI", site / "en", site / "zh", scratch)


def scale(data: Path, scratch: Path) -> None:
    """Time the site beside ten copies of it, and a tenth of it as one page beside all of it."""
    site = unpacked(data, "fastapi", scratch)
    names, pages, lengths = translated_pages(site), [], []
    for copies in 1, 10:
        for copy in range(copies):
            folder = copy_pages(site, names, scratch / str(copies), str(copy))
        pages.append(_timed(f"{copies * len(names)} pages", folder / "en", folder / "zh", scratch))
    for chosen in names[::10], names:
        for language in "en", "zh":
            texts = [(site / language / name).read_bytes() for name in chosen]
            size = (scratch / f"{language}.md").write_bytes(b"\n\n".join(texts))
        what = f"One page of {size:,} bytes of Chinese"
        lengths.append(_timed(what, scratch / "en.md", scratch / "zh.md", scratch))
    for what, (small, large) in ("Pages", pages), ("Length", lengths):
        wall, cpu, peak = (b / a for a, b in zip(small, large, strict=True))
        print(f"{what}: {wall:.1f}x the time, {cpu:.1f}x the CPU time, {peak:.1f}x the memory")


def gain(data: Path, scratch: Path, budget: list[str]) -> None:
    """Hold out every tenth page, by path. Its own aligned pairs are the test."""
    site = unpacked(data, "opentelemetry", scratch)
    names = translated_pages(site)
    held_out, files = names[9::10], []
    for part, chosen in ("train", sorted(set(names) - set(held_out))), ("test", held_out):
        folder = copy_pages(site, chosen, scratch / part)
        files.append(scratch / f"{part}.tsv")
        zhuyi("align", folder / "en", folder / "zh", *LANGUAGES, "-o", files[-1])
    known, test = {source for source, _ in pairs_in(files[0])}, pairs_in(files[1])
    new = [i for i, (source, _) in enumerate(test) if source not in known]
    print(f"{len(known):,} sources to learn from; {len(held_out)} pages held out", flush=True)
    model = scratch / "model"
    wall, cpu, _ = zhuyi("train", files[0], *LANGUAGES, "--init", "en-zh", *budget, "--out", model)
    print(f"Training: {wall:.0f} s, {cpu:.0f} s of CPU", flush=True)
    print(f"Prose BLEU on all {len(test):,} pairs, and on the {len(new):,} with a new source")
    for name in "en-zh", model:
        for memory in None, files[0]:
            translations = Translator(name, memory=memory).stream([source for source, _ in test])
            outputs = [translation.text for translation in translations]
            scores = (
                prose_bleu([outputs[i] for i in chosen], [test[i][1] for i in chosen], "zh")
                for chosen in (range(len(test)), new)
            )
            what = f"{'Fine-tuned' if name == model else name}{', memory' if memory else ''}"
            print(f"{what:20}", *(f"{score:6.1f}" for score in scores), flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "scale", "gain"])
    parser.add_argument("data", type=Path, help="holds projects/")
    parser.add_argument("--epochs", help="for gain: so many passes on one thread, not five minutes")
    arguments = parser.parse_args()
    fixed = ["--epochs", arguments.epochs, "--threads", "1"]
    budget = fixed if arguments.epochs else ["--minutes", "5"]
    runs = {"accuracy": accuracy, "speed": speed, "scale": scale}
    print(machine(), flush=True)
    with TemporaryDirectory() as scratch:
        runs.get(arguments.what, partial(gain, budget=budget))(arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
