"""How often the vocabulary's screen keeps the best token, and what the shortcuts cost in BLEU."""

import time
from argparse import ArgumentParser

import numpy as np
from harness import engines
from harness.work import Work

from zhuyi import _native
from zhuyi.engines.loading import load_model
from zhuyi.search.requests import SearchOptions
from zhuyi.translation.model_input import make_request


def compare_steps(work: Work) -> None:
    """Both steppers are led along the exact greedy translation of each line."""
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


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--every", type=int, default=1, help="take every n-th line for the steps")
    parser.add_argument("--beams", type=int, nargs="*", default=[4], help="for BLEU")
    arguments = parser.parse_args()
    work = Work.load(arguments.model, arguments.corpus)
    compare_steps(work.every(arguments.every))
    for beam in arguments.beams:
        usual, exact = (
            engines.zhuyi(work.model, {"beam": beam, "exact": exact})(work.sources)
            for exact in (False, True)
        )
        changed = np.mean([one != other for one, other in zip(usual, exact, strict=True)])
        print(
            f"Beam {beam}: {work.bleu(usual):.2f} BLEU, and {work.bleu(exact):.2f} with --exact. "
            f"Of {len(usual):,} lines {changed:.0%} differ."
        )


if __name__ == "__main__":
    main()
