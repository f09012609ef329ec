"""The native int8 engine against the PyTorch stepper in float32, at beam 4."""

import random
from argparse import ArgumentParser
from pathlib import Path

from harness import engines
from harness.work import Work, machine, race

from zhuyi import Translator


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus")
    arguments = parser.parse_args()
    work = Work.load(arguments.model, arguments.corpus)

    runners = {"native int8": engines.zhuyi(work.model, {})}
    for size in 32, 64, 128:
        engine = engines.zhuyi(work.model, {}, precision="float32", batch_size=size)
        runners[f"PyTorch float32, batch {size}"] = engine
    timings = race(runners, work.sources, rounds=3)
    native = timings["native int8"]
    print(f"{machine()}\n\n| Engine | Tokens a second | BLEU | Time |\n|---|---|---|---|")
    for name, timing in timings.items():
        speed, bleu = work.tokens(timing.outputs) / timing.median, work.bleu(timing.outputs)
        print(f"| {name} | {speed:,.0f} | {bleu:.2f} | {timing.median / native.median:.1f}x |")

    print("\nLines that change when the input is shuffled:")
    for threads, size in (1, 1), (2, 1), (1, 7), (2, 200), (5, 64):
        order = random.Random(size).sample(range(len(work.sources)), len(work.sources))
        translator = Translator(work.model, threads=threads, batch_size=size)
        results = translator.stream([work.sources[i] for i in order])
        changed = sum(t.text != native.outputs[i] for i, t in zip(order, results, strict=True))
        print(f"  {threads} threads, batch {size}: {changed} of {len(order)}")


if __name__ == "__main__":
    main()
