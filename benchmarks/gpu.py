"""The paper's base model on a GPU, against nn.Transformer and Transformers. It downloads nothing.

Weights and text are random, and every output runs to the same length. With `--device cpu --tiny`
it only checks that this script works.
"""

import math
import statistics
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from threading import Event

import numpy as np
import torch
from torch import Tensor, nn
from transformers import MarianConfig, MarianMTModel

from zhuyi.corpus.tokens import Sentences, TokenStore
from zhuyi.engines.fixed import FixedStepper, Workspace
from zhuyi.model import ModelConfig, Transformer, sinusoidal_positions
from zhuyi.search.beam import BeamSearch
from zhuyi.search.requests import SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.scheduler import search_in_order
from zhuyi.training.gradients.batches import Batch, Batches
from zhuyi.training.gradients.loss import Objective
from zhuyi.training.gradients.optimizers import Optimizer
from zhuyi.training.gradients.steps import PlainStep
from zhuyi.training.recipes.auto import work_per_token
from zhuyi.training.recipes.recipe import Recipe

START, END, LENGTH = 2, 3, 25


class Plain(nn.Module):
    """What one would write first."""

    def __init__(self, c: ModelConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(c.vocab_size, c.d_model)
        nn.init.normal_(self.embedding.weight, std=c.d_model**-0.5)
        sizes = c.d_model, c.heads, c.encoder_layers, c.decoder_layers, c.d_ff
        self.body, self.dropout = nn.Transformer(*sizes, batch_first=True), nn.Dropout(c.dropout)
        self.register_buffer("table", sinusoidal_positions(256, c.d_model))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        scale, hidden = math.sqrt(self.embedding.embedding_dim), source == 0
        x, y = (self.embedding(t) * scale + self.table[: t.size(1)] for t in (source, target))
        causal = self.body.generate_square_subsequent_mask(target.size(1), target.device)
        masks = {"src_key_padding_mask": hidden, "memory_key_padding_mask": hidden}
        y = self.body(
            self.dropout(x), self.dropout(y), tgt_mask=causal, tgt_is_causal=True, **masks
        )
        return y @ self.embedding.weight.T


def race(runners: dict[str, Callable[[], object]], device: torch.device) -> dict[str, float]:
    """Median seconds, taking turns. The first round warms up."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(4):
        for name, runner in runners.items():
            started = time.perf_counter()
            runner()
            torch.zeros(1, device=device).item()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def training(config: ModelConfig, device: torch.device, tokens: int, tiny: bool) -> None:
    random = np.random.default_rng(0)
    lengths = 3 + random.negative_binomial(5, 5 / 30, tokens // 3).clip(max=200)
    sides = lengths, (lengths * random.uniform(0.85, 1.15, len(lengths))).astype(int)
    store = TokenStore(
        *(Sentences(random.integers(4, config.vocab_size, n.sum()), n) for n in sides)
    )
    plan = Batches(store, tokens, 0, by_length=True)
    batches = [Batch.of(plan.pairs(step), START) for step in range(plan.steps_per_epoch)]
    plain = Plain(config).to(device)
    adam = torch.optim.Adam(plain.parameters(), 1e-4, (0.9, 0.98), 1e-9)

    def theirs() -> None:
        for batch in batches:
            source, target, labels = (torch.from_numpy(s.padded()[0]).to(device) for s in batch)
            with torch.autocast(device.type, torch.bfloat16):
                logits = plain(source, target).flatten(0, 1)
                loss = nn.functional.cross_entropy(
                    logits, labels.flatten(), ignore_index=0, label_smoothing=0.1
                )
            adam.zero_grad()
            loss.backward()
            adam.step()

    def ours(step: PlainStep, optimizer: Optimizer) -> None:
        for batch in batches:
            step.gradient(batch, Objective(0.1), 1 / batch.tokens, [0], Event())
            bool(optimizer.step(1e-4))

    runners: dict[str, Callable[[], object]] = {"nn.Transformer": theirs}
    for name, compiled in [("Zhuyi", False), ("Zhuyi, compiled", True)][: 2 - tiny]:
        recipe = Recipe(precision="bfloat16", compile=compiled)
        step = PlainStep(Transformer(config).to(device), recipe)
        runners[name] = partial(ours, step, Optimizer(step, recipe))
    square = torch.randn(2 * [128 if tiny else 8192], dtype=torch.bfloat16, device=device)
    product = race({"": lambda: [square @ square for _ in range(20)]}, device)[""]
    peak, seconds = 20 * 2 * len(square) ** 3 / product, race(runners, device)
    print(
        f"Training (bar: 1.5x). The peak is a large bfloat16 product's: {peak / 1e12:.3g} TFLOPS."
    )
    for name, spent in seconds.items():
        speed = len(store.target.ids) / spent
        share = speed * work_per_token(vars(config), config.vocab_size) / peak
        ratio = seconds["nn.Transformer"] / spent
        print(f"  {name:18}{speed:10,.0f} tokens/s {ratio:5.2f}x {share:4.0%} of peak")


def decoding(c: ModelConfig, device: torch.device, count: int) -> None:
    sources = torch.randint(4, c.vocab_size, (count, LENGTH))
    shape = {"layers": c.decoder_layers, "attention_heads": c.heads, "ffn_dim": c.d_ff}
    settings = {f"{stack}_{key}": v for stack in ("encoder", "decoder") for key, v in shape.items()}
    settings |= {"pad_token_id": 0, "decoder_start_token_id": START, "eos_token_id": END}
    marian = MarianMTModel(MarianConfig(vocab_size=c.vocab_size, d_model=c.d_model, **settings))
    marian, model = (m.to(device, torch.bfloat16).eval() for m in (marian, Transformer(c)))

    def theirs(size: int) -> None:
        for batch in sources.to(device).split(size):
            marian.generate(batch, num_beams=4, min_new_tokens=LENGTH, max_new_tokens=LENGTH)

    def ours(space: Workspace, size: int) -> None:
        search = BeamSearch(
            FixedStepper(space), SpecialTokens(START, END), SearchOptions(exact=True)
        )
        requests = [SearchRequest(source, LENGTH) for source in sources.tolist()]
        list(search_in_order(search, requests, size))

    sizes, best = (count // 8, count // 2), {}
    kinds = {"generate": [partial(theirs, size) for size in sizes]}
    for name, graphs in [("Zhuyi", False), ("Zhuyi, CUDA graphs", True)][
        : 1 + (device.type == "cuda")
    ]:
        kinds[name] = [partial(ours, Workspace(model, [0, END], graphs), size) for size in sizes]
    seconds = race(
        {f"{k}/{i}": run for k, runs in kinds.items() for i, run in enumerate(runs)}, device
    )
    print(f"Beam 4 in bfloat16 (bar: 5x), each at the better of {sizes} sentences a batch.")
    for name in kinds:
        best[name] = min(seconds[f"{name}/{i}"] for i in range(len(sizes)))
        ratio = best["generate"] / best[name]
        print(f"  {name:18}{count * LENGTH / best[name]:10,.0f} tokens/s {ratio:5.2f}x")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true")
    arguments = parser.parse_args()
    device, tiny = torch.device(arguments.device), arguments.tiny
    if device.type == "cuda" and not torch.cuda.is_available():
        raise SystemExit("This needs an NVIDIA GPU, and a PyTorch that was built for it.")
    config = ModelConfig(100, 1, 1, 16, 32, 2) if tiny else ModelConfig(37_000)
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else device)
    training(config, device, 100 if tiny else 25_000, tiny)
    decoding(config, device, 8 if tiny else 512)


if __name__ == "__main__":
    main()
