"""What `--init en-zh` gains on a manual that the starter never saw, and what it costs elsewhere."""

import random
from argparse import ArgumentParser
from pathlib import Path

from harness.work import Work, machine

from zhuyi import Translator, train
from zhuyi.evaluation import prose_bleu

STARTER, CORRECTIONS, MINUTES = "en-zh", 250, 8
FIELDS = "kubernetes", "docs", "tatoeba"


def score(model: str | Path, work: Work) -> str:
    outputs = [result.text for result in Translator(model).stream(work.sources)]
    return f"{prose_bleu(outputs, work.references, 'zh'):.2f}"


def main() -> None:
    runs = ["update", "manual"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds {', '.join(FIELDS)}")
    parser.add_argument("out", type=Path, help="for the models; those already in it are used")
    parser.add_argument("--only", nargs="+", choices=runs, default=runs)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    arguments = parser.parse_args()
    data, out = arguments.data, arguments.out
    manual = data / "kubernetes/en-zh.train.tsv.gz"
    out.mkdir(exist_ok=True)

    whole = Work.load(STARTER, str(manual))
    pairs = zip(whole.sources, whole.references, strict=True)
    chosen = random.Random(0).sample([*pairs], CORRECTIONS)
    corrections = out / "corrections.tsv"
    corrections.write_text("".join(f"{a}\t{b}\n" for a, b in chosen), encoding="utf-8")
    jobs = {
        "update": (corrections, {}),
        "manual": (manual, {"minutes": MINUTES, "valid": data / "kubernetes/en-zh.valid.tsv"}),
    }
    for name in arguments.only:
        if not (out / name / "config.json").exists():
            corpus, options = jobs[name]
            train(corpus, source="en", target="zh", init=STARTER, out=out / name, **options)

    files = [corrections, *(data / field / f"en-zh.{arguments.part}.tsv" for field in FIELDS)]
    works = [Work.load(STARTER, str(file)) for file in files]
    print(f"{machine()}. Prose BLEU.\n| | The {CORRECTIONS} pairs | {' | '.join(FIELDS)} |")
    for name, model in ({STARTER: STARTER} | {n: out / n for n in arguments.only}).items():
        print(f"| {name} | {' | '.join(score(model, work) for work in works)} |", flush=True)


if __name__ == "__main__":
    main()
