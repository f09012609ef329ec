"""Train on a software manual, and measure how whole its Markdown comes through."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import numpy as np
from harness.work import gflops, machine
from markdown_it import MarkdownIt
from markdown_it.token import Token
from sacrebleu.metrics import CHRF

from zhuyi import Translator
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import corpus_scores, keeps_spans, prose_bleu, spans_kept
from zhuyi.facts.numbers import lost_numbers

STANDARD_GFLOPS = 130
PARSER = MarkdownIt("commonmark").enable("strikethrough")


def elements(line: str) -> Counter[tuple[str, ...]]:
    """A line's inline elements, by a parser that is not ours."""

    def identity(token: Token) -> tuple[str, ...]:
        content = token.content if token.type in ("code_inline", "html_inline") else ""
        return token.type, content, str(token.attrs.get("href") or token.attrs.get("src") or "")

    tokens = PARSER.parseInline(line)[0].children or []
    return Counter(identity(token) for token in tokens if token.type != "text")


def sides(path: Path) -> tuple[list[str], list[str]]:
    pairs = list(read_pairs(path, CorpusOptions("en", "zh")))
    return [pair.source for pair in pairs], [pair.target for pair in pairs]


def train(python: str, data: Path, minutes: float, out: Path) -> None:
    if not (out / "config.json").exists():
        corpus = data / "kubernetes"
        command = [python, "-m", "zhuyi", "train", corpus / "en-zh.train.tsv.gz", "--out", out]
        command += ["--valid", corpus / "en-zh.valid.tsv", "--from", "en", "--to", "zh"]
        subprocess.run([*command, "--minutes", str(minutes)], check=True, capture_output=True)


def wholeness(
    python: str, model: Path, sources: list[str], references: list[str], language: str = "zh"
) -> dict[str, str]:
    command, text = [python, "-m", "zhuyi", "translate", model, "--json"], "\n".join(sources)
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    records = [*map(json.loads, done.stdout.splitlines())]
    outputs = [record["text"] for record in records]
    rows = list(zip(sources, outputs, references, records, strict=True))
    spanned = [record for s, o, _, record in rows if keeps_spans(s, o) is not None]
    numbered = [(s, o) for s, o, r, _ in rows if lost_numbers(s, "") and not lost_numbers(s, r)]
    return {
        "Prose BLEU": f"{prose_bleu(outputs, references, language):.1f}",
        "BLEU": f"{corpus_scores(outputs, references, language).bleu:.1f}",
        f"Every span once, of {len(spanned)} lines": f"{spans_kept(sources, outputs):.1%}",
        "Of those, in fragments": share(["fragments" in r["warnings"] for r in spanned]),
        f"Numbers kept, of {len(numbered)} lines": share([not lost_numbers(*p) for p in numbered]),
        "The same Markdown elements": share([elements(s) == elements(o) for s, o, *_ in rows]),
    }


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%}"


def ranks(values: list[float]) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[inverse]


def sureness(model: Path, data: Path, own_field: list[str]) -> None:
    translator, (sources, references) = Translator(model), sides(data / "docs/en-zh.valid.tsv")
    results, chrf = list(translator.stream(sources)), CHRF()
    quality = [
        chrf.sentence_score(t.text, [r]).score for t, r in zip(results, references, strict=True)
    ]
    correlation = np.corrcoef(ranks([t.confidence for t in results]), ranks(quality))[0, 1]
    print(f"Rank correlation of confidence with chrF, on docs/en-zh.valid.tsv: {correlation:.2f}")
    news = (data / "wmt14/sample.en").read_text(encoding="utf-8").splitlines()
    for name, lines in ("its own field", own_field), ("news", news):
        marked = ["low_confidence" in result.warnings for result in translator.stream(lines)]
        print(f"low_confidence on {name}: {share(marked)}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds kubernetes/, docs/ and wmt14/")
    parser.add_argument("out", type=Path, help="for the models; those already in it are used")
    parser.add_argument("--release", metavar="PYTHON", help="of an environment with another Zhuyi")
    parser.add_argument("--minutes", type=float, default=8, help=f"at {STANDARD_GFLOPS} GFLOPS")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    arguments = parser.parse_args()
    data, speed = arguments.data, gflops()
    minutes = round(arguments.minutes * STANDARD_GFLOPS / speed, 2)
    print(f"{machine()}; {speed:.0f} GFLOPS, so {minutes} minutes of training.")
    this, other = arguments.out / "this", arguments.out / "release"
    train(sys.executable, data, minutes, this)
    runs = {"This checkout": (sys.executable, this)}
    if arguments.release:
        train(arguments.release, data, minutes, other)
        runs |= {
            "The release": (arguments.release, other),
            "Its model, here": (sys.executable, other),
        }
    sources, references = sides(data / f"kubernetes/en-zh.{arguments.part}.tsv")
    columns = [wholeness(*run, sources, references) for run in runs.values()]
    print(f"| | {' | '.join(runs)} |")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")
    sureness(this, data, sources)


if __name__ == "__main__":
    main()
