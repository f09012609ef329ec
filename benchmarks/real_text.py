"""Train on a software manual, and measure the model on real text.

new    A model from nothing: how whole its Markdown comes through.
tuned  What `--init en-zh` gains on that manual, which it never saw, and what it costs elsewhere.
"""

import random
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import Counter
from pathlib import Path

from harness.work import Work, gflops, machine
from markdown_it import MarkdownIt
from markdown_it.token import Token

from zhuyi import Translator, train
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import corpus_scores, keeps_spans, prose_bleu, spans_kept

STANDARD_GFLOPS = 130
STARTER, CORRECTIONS = "en-zh", 250
FIELDS = "kubernetes", "docs", "tatoeba"
TRAIN, VALID = "kubernetes/en-zh.train.tsv.gz", "kubernetes/en-zh.valid.tsv"
PARSER = MarkdownIt("commonmark").enable("strikethrough")


def elements(line: str) -> Counter[tuple[str, ...]]:
    """Return a line's inline elements, as a parser that is not ours finds them."""

    def identity(token: Token) -> tuple[str, ...]:
        content = token.content if token.type in ("code_inline", "html_inline") else ""
        return token.type, content, str(token.attrs.get("href") or token.attrs.get("src") or "")

    tokens = PARSER.parseInline(line)[0].children or []
    return Counter(identity(token) for token in tokens if token.type != "text")


def sides(path: Path) -> tuple[list[str], list[str]]:
    pairs = list(read_pairs(path, CorpusOptions("en", "zh")))
    return [pair.source for pair in pairs], [pair.target for pair in pairs]


def trained(out: Path, corpus: Path, **options: object) -> Path:
    """Return `out`, after training a model there unless it already has one."""
    if not (out / "config.json").exists():
        train(corpus, source="en", target="zh", out=out, **options)
    return out


def wholeness(model: Path, sources: list[str], references: list[str]) -> dict[str, str]:
    results = [*Translator(model).stream(sources)]
    outputs = [result.text for result in results]
    rows = list(zip(sources, outputs, results, strict=True))
    coded = [result for s, o, result in rows if keeps_spans(s, o) is not None]
    return {
        "Prose BLEU": f"{prose_bleu(outputs, references, 'zh'):.1f}",
        "BLEU": f"{corpus_scores(outputs, references, 'zh').bleu:.1f}",
        f"Each inline code once, of {len(coded)} lines": f"{spans_kept(sources, outputs):.1%}",
        "Of those, in fragments": share(["fragments" in r.warnings for r in coded]),
        "The same Markdown elements": share([elements(s) == elements(o) for s, o, _ in rows]),
    }


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%}"


def new(data: Path, out: Path, minutes: float, part: str) -> None:
    speed = gflops()
    minutes = round(minutes * STANDARD_GFLOPS / speed, 2)
    print(f"{speed:.0f} GFLOPS, so {minutes} minutes of training.")
    model = trained(out / "new", data / TRAIN, valid=data / VALID, minutes=minutes)
    sources, references = sides(data / f"kubernetes/en-zh.{part}.tsv")
    for name, figure in wholeness(model, sources, references).items():
        print(f"| {name} | {figure} |")


def tuned(data: Path, out: Path, minutes: float, part: str) -> None:
    def score(model: str | Path, work: Work) -> str:
        outputs = [result.text for result in Translator(model).stream(work.sources)]
        return f"{prose_bleu(outputs, work.references, 'zh'):.2f}"

    chosen = random.Random(0).sample([*zip(*sides(data / TRAIN), strict=True)], CORRECTIONS)
    corrections = out / "corrections.tsv"
    corrections.write_text("".join(f"{a}\t{b}\n" for a, b in chosen), encoding="utf-8")
    models = [
        STARTER,
        trained(out / "update", corrections, init=STARTER),
        trained(out / "manual", data / TRAIN, init=STARTER, valid=data / VALID, minutes=minutes),
    ]
    files = [corrections, *(data / field / f"en-zh.{part}.tsv" for field in FIELDS)]
    works = [Work.load(STARTER, str(file)) for file in files]
    print(f"| Prose BLEU | The {CORRECTIONS} pairs | {' | '.join(FIELDS)} |")
    for model in models:
        scores = " | ".join(score(model, work) for work in works)
        print(f"| {Path(model).name} | {scores} |", flush=True)


def main() -> None:
    runs = {"new": new, "tuned": tuned}
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("run", choices=runs)
    parser.add_argument("data", type=Path, help=f"holds {', '.join(FIELDS)}")
    parser.add_argument("out", type=Path, help="for the models; those already in it are used")
    parser.add_argument("--minutes", type=float, default=8, help="new: scaled to 130 GFLOPS")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(machine())
    runs[arguments.run](arguments.data, arguments.out, arguments.minutes, arguments.part)


if __name__ == "__main__":
    main()
