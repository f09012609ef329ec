"""Measure how well the warning `low_confidence` finds translations with a wrong meaning.

doubt-labels.tsv marks translations of en-zh as right or wrong. A language model labelled them from
the source and the output alone. Wrong means that a name, a content word or a relation is changed,
lost or unreadable; clumsy is right. A row gives a sentence's place in the data, and a digest of the
letters and digits of the output that was judged. A label whose output has changed is left out.

Settings are chosen on the part `valid`. Read `test` only to report.
"""

import csv
import hashlib
import tarfile
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from zhuyi import Translator
from zhuyi.store.folder import STARTERS
from zhuyi.translation.confidence import confidence
from zhuyi.translation.results import Translation

LABELS = Path(__file__).with_name("doubt-labels.tsv")
DRIFTED = "projects/drifted"


@cache
def column(data: Path, name: str, index: int = 0) -> list[str]:
    if name == DRIFTED:
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            truth = archive.extractfile("en-zh/truth.tsv")
            assert truth
            text, index = truth.read().decode(), 1
    else:
        text = (data / name).read_bytes().decode()
    return [line.split("\t")[index] for line in text.rstrip("\n").split("\n")]


def digest(output: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, output)).encode()).hexdigest()[:8]


def flagged(results: Sequence[Translation]) -> str:
    count = sum("low_confidence" in result.warnings for result in results)
    return f"{count / len(results):.1%} ({count:,} of {len(results):,})"


def against_labels(translator: Translator, data: Path, part: str) -> None:
    with LABELS.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["part"] == part]
    sources = [
        column(data, row["file"])[int(row["line"]) - 1][int(row["start"]) : int(row["end"])]
        for row in rows
    ]
    found: dict[str, list[Translation]] = {"wrong": [], "right": []}
    for row, result in zip(rows, translator.stream(sources), strict=True):
        if digest(result.text) == row["digest"]:
            found[row["label"]].append(result)
    wrong, right = found.values()
    stale = len(rows) - len(wrong) - len(right)
    print(f"{stale} of {len(rows)} labels no longer fit en-zh's output, and are left out.")
    if wrong and right:
        gaps = [r.confidence - w.confidence for w in wrong for r in right]
        area = sum((gap > 0) + (gap == 0) / 2 for gap in gaps) / len(gaps)
        print(f"Flagged: {flagged(wrong)} of the wrong, {flagged(right)} of the right.")
        print(f"Area under the ROC curve: {area:.3f}")


def texts(data: Path, source: str, target: str, part: str) -> dict[str, list[str]]:
    pair, side = (f"en-{target}", 0) if source == "en" else (f"en-{source}", 1)
    found = {
        name: column(data, f"{name}/{pair}.{part}.tsv", side)
        for name in ("docs", "tatoeba", "kubernetes")
        if (data / name / f"{pair}.{part}.tsv").exists()
    }
    if source != "zh":
        news = column(data, f"wmt14/newstest2014.{source}")
        found["news"] = news[::10] if part == "test" else news[5::10]
    return found


def rates(model: str, translator: Translator, data: Path, part: str, most: int) -> None:
    """Print the share of lines that are flagged, and of the CPU time that judging them takes."""
    vocabulary = translator._model.description.tokenizer.source  # noqa: SLF001
    whole = judging = 0.0
    for name, lines in texts(data, translator.source, translator.targets[0], part).items():
        start = time.process_time()
        results = list(translator.stream(lines[:: -(-len(lines) // most)]))
        middle = time.process_time()
        for draft in (draft for result in results for draft in result.segments):
            confidence(draft, vocabulary)
        whole, judging = whole + middle - start, judging + time.process_time() - middle
        print(f"| {model} | {name} | {flagged(results)} |", flush=True)
    print(f"| {model} | CPU time spent judging | {judging / whole:.1%} |")


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="holds docs, kubernetes, projects, tatoeba, wmt14")
    parser.add_argument("models", nargs="*", default=STARTERS, help="by default the starters")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--lines", type=int, default=1000, help="of each text, at most")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    for model in arguments.models:
        translator = Translator(model, threads=arguments.threads)
        if model == "en-zh":
            against_labels(translator, arguments.data, arguments.part)
        rates(model, translator, arguments.data, arguments.part, arguments.lines)


if __name__ == "__main__":
    main()
