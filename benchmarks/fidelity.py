"""Whether a model gives the same results however it is run.

greedy     Float32 output, beside CTranslate2's and Transformers'.
int8       BLEU in int8, beside CTranslate2's.
shortcuts  How often the screen keeps the best token, and what the shortcuts cost in BLEU.
steppers   The native engine beside the PyTorch stepper, and with its input shuffled.
"""

import random
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from harness import engines
from harness.work import Work, machine, race
from transformers import AutoModelForSeq2SeqLM

from zhuyi import Translator, _native
from zhuyi.engines.loading import load_model
from zhuyi.interop.exporting import export_model
from zhuyi.search.requests import SearchOptions
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer
from zhuyi.translation.model_input import make_request


@torch.no_grad()
def logit_gap(work: Work, name: str) -> float:
    """Return the largest gap to Transformers' logits, with the references as decoder input."""
    description, weights = open_model(work.model)
    ours, tokenizer = load_transformer(description.config, weights.read), description.tokenizer
    theirs, gap = AutoModelForSeq2SeqLM.from_pretrained(name).eval(), 0.0
    for text, reference in zip(work.sources, work.references, strict=True):
        source = torch.tensor([tokenizer.encode_source(work.prefix_text + text)])
        target = torch.tensor([[tokenizer.config.start, *tokenizer.encode_target(reference)]])
        logits = theirs(input_ids=source, decoder_input_ids=target).logits
        gap = max(gap, (ours(source, target) - logits).abs().max().item())
    return gap


def greedy(work: Work, checkpoint: str | None, scratch: Path) -> None:
    translator = Translator(work.model, precision="float32", threads=engines.THREADS)
    ours = list(translator.stream(work.sources, beam=1, exact=True, split=False))
    peers = {
        "CTranslate2": engines.ctranslate2(
            work.export(scratch, None), work.prefix, 1, 0, 2, 32, "float32"
        )
    }
    if checkpoint is None:
        checkpoint = str(scratch / "transformers")
        export_model(work.model, "transformers", Path(checkpoint))
    print(f"Largest gap to Transformers' logits: {logit_gap(work.every(3), checkpoint):.1e}")
    peers["Transformers"] = engines.transformers(checkpoint, work.prefix_text, 1, 0)
    for name, peer in peers.items():
        lines = enumerate(zip(ours, peer(work.sources), strict=True), 1)
        differing = [(number, mine, other) for number, (mine, other) in lines if mine.text != other]
        print(f"Float32 greedy output, same as {name}: {len(ours) - len(differing)} of {len(ours)}")
        for number, mine, other in differing:
            print(f"  line {number} {list(mine.warnings)}\n    {mine.text}\n    {other}")


def int8(work: Work, beam: int, scratch: Path) -> None:
    peer = engines.ctranslate2(work.export(scratch), work.prefix, beam, work.alpha, 2, 32)
    runners = {
        "CTranslate2 int8": peer,
        "Zhuyi int8, default settings": engines.zhuyi(work.model, {"beam": beam}),
    }
    if beam > 1:  # greedy search has nothing to prune
        exact = {"beam": beam, "exact": True, "split": False}
        runners["Zhuyi int8, --exact --no-split"] = engines.zhuyi(work.model, exact)
    for name, engine in runners.items():
        print(f"{name}, beam {beam}: BLEU {work.bleu(engine(work.sources)):.2f}", flush=True)


def compare_steps(work: Work) -> None:
    """Lead the screened stepper along each exact greedy translation, and print how it agrees."""
    start = time.perf_counter()
    description, _, scheduler = load_model(work.model, threads=engines.THREADS)
    backend, screen = scheduler.backend, scheduler.backend.screen
    print(
        f"{'Screen' if screen else 'No screen'}; loading took {time.perf_counter() - start:.2f} s"
    )
    encode, limit = description.tokenizer.source.encode, description.task.max_source_length
    requests = [
        make_request(description, description.task.target, encode(line)[:limit])
        for line in work.sources
    ]
    found = scheduler.search(requests, SearchOptions(beam=1, exact=True))
    same, gaps = [], []
    for request, [output] in zip(requests, found, strict=True):
        stepper, row = _native.Stepper(backend.engine, screen), np.zeros(1, np.int32)
        stepper.admit([request.source])
        inputs = [scheduler.special.start, *output.tokens]
        for given, token, log_prob in zip(inputs, output.tokens, output.log_probs, strict=False):
            best, estimate = stepper.step(np.int32([given]), row, 1)
            same.append(best.item() == token)
            gaps += [estimate.item() - log_prob] * same[-1]
    print(f"The best token is kept in {np.mean(same):.2%} of {len(same):,} steps.")
    print(f"Its log-probability is off by {np.mean(gaps):+.3f} ± {np.std(gaps):.3f}.")


def shortcuts(work: Work, beams: list[int]) -> None:
    for beam in beams:
        usual, exact = (
            engines.zhuyi(work.model, {"beam": beam, "exact": exact})(work.sources)
            for exact in (False, True)
        )
        changed = np.mean([one != other for one, other in zip(usual, exact, strict=True)])
        print(
            f"Beam {beam}: {work.bleu(usual):.2f} BLEU, and {work.bleu(exact):.2f} with --exact. "
            f"Of {len(usual):,} lines {changed:.0%} differ."
        )


def steppers(work: Work) -> None:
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


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["greedy", "int8", "shortcuts", "steppers"])
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--checkpoint", help="greedy: what an imported model was imported from")
    parser.add_argument("--beams", type=int, nargs="*", default=[4], help="int8 and shortcuts")
    parser.add_argument("--every", type=int, default=1, help="shortcuts: lead every n-th line")
    arguments = parser.parse_args()
    work = Work.load(arguments.model, arguments.corpus)
    with TemporaryDirectory() as scratch:
        if arguments.check == "greedy":
            greedy(work, arguments.checkpoint, Path(scratch))
        elif arguments.check == "int8":
            for beam in arguments.beams:
                int8(work, beam, Path(scratch))
        elif arguments.check == "shortcuts":
            compare_steps(work.every(arguments.every))
            shortcuts(work, arguments.beams)
        else:
            steppers(work)


if __name__ == "__main__":
    main()
