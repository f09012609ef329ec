"""How right, fast and useful the pairs of `zhuyi align` are, and how fast and safe `sync` is."""

import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from difflib import unified_diff
from functools import partial
from pathlib import Path
from statistics import median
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


def gain(data: Path, scratch: Path, first: str) -> None:
    """Hold out every tenth page, by path. Its own aligned pairs are the test."""
    site = unpacked(data, "opentelemetry", scratch)
    names = translated_pages(site)
    held_out, files = names[9::10], []
    for part, chosen in ("train", sorted(set(names) - set(held_out))), ("test", held_out):
        folder = copy_pages(site, chosen, scratch / part)
        files.append(scratch / f"{part}.tsv")
        zhuyi("align", folder / "en", folder / "zh", *LANGUAGES, "--model", first, "-o", files[-1])
    known, test = {source for source, _ in pairs_in(files[0])}, pairs_in(files[1])
    new = [i for i, (source, _) in enumerate(test) if source not in known]
    print(f"{len(known):,} sources to learn from; {len(held_out)} pages held out", flush=True)
    model, tuning = scratch / "model", ("--init", first, "--minutes", "5")
    wall, cpu, _ = zhuyi("train", files[0], *LANGUAGES, *tuning, "--out", model)
    print(f"Training: {wall:.0f} s, {cpu:.0f} s of CPU", flush=True)
    print(f"Prose BLEU on all {len(test):,} pairs, and on the {len(new):,} with a new source")
    for name in first, model:
        for memory in None, files[0]:
            translations = Translator(name, memory=memory).stream([source for source, _ in test])
            outputs = [translation.text for translation in translations]
            scores = (
                prose_bleu([outputs[i] for i in chosen], [test[i][1] for i in chosen], "zh")
                for chosen in (range(len(test)), new)
            )
            what = f"{'Fine-tuned' if name == model else 'Before'}{', memory' if memory else ''}"
            print(f"{what:20}", *(f"{score:6.1f}" for score in scores), flush=True)


def _project(folder: Path) -> Path:
    rule = '[[files]]\nsource = "en"\ntarget = "{lang}"\n'
    (folder / "zhuyi.toml").write_text(f'source = "en"\n[models]\nzh = "en-zh"\n{rule}')
    return folder


def sync(data: Path, scratch: Path) -> None:
    """Time the site and ten copies of it: the first run, a check, and one changed paragraph."""
    site = unpacked(data, "fastapi", scratch)
    first, _, _ = zhuyi("sync", _project(site))
    print(f"Adopting the site and drafting the pages that it lacks: {first:.1f} s")
    names = translated_pages(site)
    for copies in 1, 10:
        for copy in range(copies):
            folder = _project(copy_pages(site, names, scratch / str(copies), str(copy)))
        adopting, _, peak = zhuyi("sync", folder)
        checks, runs = [zhuyi("sync", folder, "--check")[0] for _ in range(5)], []
        source, target = (folder / side / "0/tutorial/first-steps.md" for side in ("en", "zh"))
        before = target.read_text("utf-8").splitlines()
        for word in "smallest", "shortest", "most basic", "first", "easiest":
            text = re.sub(
                "The .* FastAPI file",
                f"The {word} FastAPI file",
                source.read_text("utf-8"),
                count=1,
            )
            source.write_text(text, "utf-8")
            runs.append(zhuyi("sync", folder)[0])
        diff = [*unified_diff(before, target.read_text("utf-8").splitlines(), n=0)][3:]
        print(
            f"{copies * len(names):,} pages: adopting {adopting:.1f} s in {peak:.0f} MB, --check "
            f"{median(checks):.2f} s, a changed paragraph {median(runs):.2f} s. Diff: {diff}"
        )


def kills(data: Path, scratch: Path, count: int = 100) -> None:
    """Kill runs with SIGKILL: half at any moment, and half while they put their files in place."""
    site, dice = unpacked(data, "fastapi", scratch), random.Random(0)
    names = translated_pages(site)[:12]
    zhuyi("sync", start := _project(copy_pages(site, names, scratch / "start")))
    for name in names:
        paragraphs = (path := start / "en" / name).read_text("utf-8").split("\n\n")
        paragraphs[1:2] = ["The server starts now."] * dice.randint(0, 1)
        path.write_text("\n\n".join(paragraphs), "utf-8")
    (start / "en" / names[0]).rename(start / "en" / "renamed.md")

    def files(folder: Path) -> dict[Path, bytes]:
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    seconds, _, _ = zhuyi("sync", whole := shutil.copytree(start, scratch / "whole"))
    same = in_journal = 0
    for number in range(count):
        folder = shutil.copytree(start, scratch / f"killed-{number}")
        command, journal = [sys.executable, "-m", "zhuyi", "sync", folder], folder / ".zhuyi-sync"
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            while number % 2 and child.poll() is None and not journal.exists():
                time.sleep(0.0002)
            time.sleep(dice.uniform(0, 0.02 if number % 2 else seconds))
            child.kill()
        in_journal += journal.exists()
        zhuyi("sync", folder)
        same += files(folder) == files(whole)
    print(f"{same} of {count} end as an unbroken run. {in_journal} were killed with a journal.")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "scale", "gain", "sync", "kills"])
    parser.add_argument("data", type=Path, help="holds projects/")
    parser.add_argument("--init", help="for gain: a model that never saw OpenTelemetry's site")
    arguments = parser.parse_args()
    if arguments.what == "gain" and not arguments.init:
        parser.error("gain needs --init: the starters have learned from its site")
    runs = {"accuracy": accuracy, "speed": speed, "scale": scale, "sync": sync, "kills": kills}
    first = partial(gain, first=arguments.init)
    print(machine(), flush=True)
    with TemporaryDirectory() as scratch:
        runs.get(arguments.what, first)(arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
