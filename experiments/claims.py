"""Train each variant on Multi30k with two seeds, and print a table. The same command resumes."""

import json
from argparse import ArgumentParser
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import torch
from variants import VARIANTS, Model

from zhuyi.base.files import write_whole
from zhuyi.base.hardware import thread_count
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs
from zhuyi.corpus.tokens import tokenize
from zhuyi.evaluation import corpus_scores
from zhuyi.model import ModelConfig
from zhuyi.subwords.learning import learn_tokenizer
from zhuyi.subwords.tokenizer import Tokenizer
from zhuyi.training.gradients.optimizers import learning_rate
from zhuyi.training.learner import Learner, scale_start
from zhuyi.training.process import keeping_freed_memory
from zhuyi.training.recipes.recipe import Recipe
from zhuyi.training.team import Team

SEEDS = 1, 2
PIECES = 4000
SHAPE = {"encoder_layers": 3, "decoder_layers": 2, "d_model": 128, "d_ff": 256, "heads": 4}
# The paper's Adam and schedule would need many times the steps to learn as much.
RECIPE = {"optimizer": "muon", "schedule": "linear", "learning_rate": 0.004, "warmup_share": 0.1}
RECIPE |= {"batch_tokens": 768, "weight_decay": 0.1, "clip_norm": 1.0}
RECIPE |= {"embedding_rate": 2.0, "init_scale": 0.4}


class Run(NamedTuple):
    data: Path
    out: Path
    name: str
    seed: int
    steps: int

    @property
    def result(self) -> Path:
        return self.out / f"{self.name}-seed{self.seed}-{self.steps}steps.json"


@torch.inference_mode()
def translate(model: Model, tokenizer: Tokenizer, pairs: list[Pair]) -> list[str]:
    """Greedy search with a full pass at each step, which asks nothing more of a variant."""
    sources, special, outputs = tokenize(pairs, tokenizer).source, tokenizer.config, {}
    for rows in np.array_split(sources.lengths.argsort(), -(-len(pairs) // 32)):
        source, mask = map(torch.from_numpy, sources.take(rows).padded())
        memory, target = model.encode(source, mask), torch.full((len(rows), 1), special.start)
        while target.size(1) < 2 * source.size(1) and not (target == special.end).any(1).all():
            logits = model.output(model.decode(target, memory, mask)[:, -1])
            logits[:, special.banned] = -torch.inf
            target = torch.cat([target, logits.argmax(1, keepdim=True)], 1)
        for row, ids in zip(rows, target[:, 1:].tolist(), strict=True):
            outputs[row] = tokenizer.target.decode(ids[: [*ids, special.end].index(special.end)])
    return [outputs[row] for row in range(len(pairs))]


def perform(run: Run) -> Run:
    torch.set_num_threads(1)
    torch.manual_seed(run.seed)
    train, valid, test = (
        list(clean(read_pairs(run.data / part, CorpusOptions("en", "de")), Report(part)))
        for part in ("train", "valid", "test2016")
    )
    tokenizer = learn_tokenizer([side for pair in train for side in pair[:2]], PIECES, 1)
    recipe = Recipe(seed=run.seed, steps=run.steps, **RECIPE)
    model = VARIANTS[run.name].build(ModelConfig(len(tokenizer.target), dropout=0, **SHAPE))
    scale_start(model, recipe.init_scale)
    stores = tokenize(train, tokenizer), tokenize(valid, tokenizer)
    learner, losses = Learner(model, recipe, tokenizer, stores, Team(), 1), []
    with keeping_freed_memory():
        for step in range(run.steps):
            progress = (step + 0.5) / run.steps
            rate = learning_rate(recipe, step + 1, progress)
            update = learner.update(step, progress, rate, Event())
            losses.append(update.loss / update.tokens)
    result = {"train": mean(losses[-50:]), "valid": learner.validation_loss()}
    outputs = translate(model.eval(), tokenizer, test)
    by_length = sorted(range(len(test)), key=lambda row: -len(test[row].source))
    for key, rows in ("bleu", by_length), ("longest", by_length[: len(test) // 5]):
        references = [test[row].target for row in rows]
        result[key] = corpus_scores([outputs[row] for row in rows], references, "de").bleu
    write_whole(run.result, json.dumps(result))
    return run


def row(title: str, results: list[dict[str, Any]]) -> str:
    losses = [f"{mean(result[key] for result in results):.2f}" for key in ("train", "valid")]
    scores = [", ".join(f"{result[key]:.1f}" for result in results) for key in ("bleu", "longest")]
    return f"| {' | '.join([title, *losses, *scores])} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train, valid and test2016, as .en and .de")
    parser.add_argument("--out", type=Path, default=Path("build/experiments"))
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    runs = [Run(given.data, given.out, n, s, given.steps) for n in given.only for s in SEEDS]
    with get_context("spawn").Pool(thread_count(None)) as pool:
        for run in pool.imap_unordered(perform, [run for run in runs if not run.result.exists()]):
            print(f"Done: {run.name}, seed {run.seed}", flush=True)
    print("| Variant | Training loss | Validation loss | BLEU, each seed | On the longest fifth |")
    print("|---|---|---|---|---|")
    for name in given.only:
        results = [json.loads(run.result.read_bytes()) for run in runs if run.name == name]
        print(row(VARIANTS[name].title, results))


if __name__ == "__main__":
    main()
