"""Corpora and models for tests. Importing this does not import PyTorch."""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from zhuyi.cli import main
from zhuyi.config import ModelConfig
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.demo.grammar import generate
from zhuyi.search.requests import Hypothesis, SearchOptions
from zhuyi.store.description import Description, Task
from zhuyi.store.folder import open_model, save_model
from zhuyi.store.weights import weight_shapes
from zhuyi.subwords.learning import learn_tokenizer
from zhuyi.training.progress import read_log
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.resources import GivenResources

FIXTURES = Path(__file__).parent / "fixtures"
ZHUYI = [sys.executable, "-m", "zhuyi"]

_PAIRS = generate(6100)
TEST_PAIRS, TRAINING_PAIRS = _PAIRS[:100], _PAIRS[100:]
SOURCES = [source for source, _ in TEST_PAIRS]

TINY = {"d_model": 16, "d_ff": 32, "heads": 2, "encoder_layers": 1, "decoder_layers": 1}

# Every variation that a ModelConfig can express, at sizes that fill no vector evenly.
ODD = {"d_model": 42, "d_ff": 75, "heads": 3, "encoder_layers": 2, "decoder_layers": 3}
VARIANTS = {
    "paper": ODD,
    "pre-norm": ODD | {"norm_first": True, "d_model": 128, "heads": 2},
    "free heads": ODD | {"d_k": 5, "d_v": 19, "d_model": 41, "activation": "gelu"},
    "no W_O": ODD | {"output_projection": False, "tie_output": False},
    "marian": ODD
    | {"positions": "sines_first", "activation": "swish", "output_bias": True}
    | {"tie_source": False, "source_vocab_size": 800, "scale_embeddings": False},
    "t5": ODD
    | {"positions": "relative", "norm": "rms", "norm_first": True, "bias": False}
    | {"relative_buckets": 8, "relative_max_distance": 12},
    "gated": ODD
    | {"gated": True, "activation": "gelu_tanh", "positions": "fairseq", "norm_first": True},
}


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def kept_pairs(corpus, target="de", source="en", **options):
    pairs = clean(read_pairs(corpus, CorpusOptions(source, target, **options)), Report("Corpus"))
    return [pair[:2] for pair in pairs]


@cache
def tokenizer():
    return learn_tokenizer([side for pair in TRAINING_PAIRS[:500] for side in pair], 601, 1)


def random_weights(config, seed=0):
    random, weights = np.random.default_rng(seed), {}
    for name, shape in weight_shapes(config).items():
        spread = 0.2 if len(shape) == 1 else shape[1] ** -0.5
        weights[name] = random.normal(name.endswith("norm.weight"), spread, shape).astype("float32")
    return weights


def random_model(folder, favour=None, **settings):
    """A model folder with random weights. `favour` maps pieces to their output biases."""
    settings = TINY | ({"output_bias": True} if favour else {}) | settings
    config = ModelConfig(len(tokenizer().target), **settings)
    weights = random_weights(config)
    for piece, bias in (favour or {}).items():
        weights["output.bias"][tokenizer().target.id_of(piece)] = bias
    save_model(folder, Description(config, tokenizer(), Task("en", {"zh": []}, 64)), weights, "")
    return folder


END, START = 0, 4  # of ToyStepper


class ToyStepper:
    """Each (source, prefix) has a fixed random distribution over the end token and three words."""

    def __init__(self, bias=(0, 0, 0, 0)):
        self.bias, self.rows, self.rows_stepped = np.array(bias), [], 0

    def log_probs(self, row):
        logits = 1.5 * np.random.default_rng(row).standard_normal(4) + self.bias
        return (logits - np.log(np.exp(logits).sum())).astype(np.float32)

    def admit(self, sources):
        self.rows += map(tuple, sources)

    def step(self, tokens, parents, count):
        self.rows = [(*self.rows[p], t) for t, p in zip(tokens, parents, strict=True)]
        self.rows_stepped += len(self.rows)
        table = np.array([[*self.log_probs(row), *[-np.inf] * count] for row in self.rows])
        best = np.argsort(-table)[:, :count]
        return best.astype(np.int32), np.take_along_axis(table, best, 1).astype(np.float32)


class Scripted:
    """A translator whose model is a function of text. It lists what it was asked, and how often.

    `Scripted(str.upper).translate("Tea")` is "TEA", and `stream` gives the warnings too. Its
    vocabulary is the demo grammar's, so a letter outside that adds `unknown_source`.
    The function may copy its text, take any language and change any word, as `rules_off` says.
    """

    rules_off = "untranslated", "foreign", "names"

    def __init__(self, model, target="de", taught=("stand-ins",), source="en", protect=(), **words):
        resources = partial(GivenResources(**words).read, source)
        self.model, self.asked, self.searches = model, [], 0
        config = ModelConfig(len(tokenizer().target), **TINY)
        task = Task(source, {target: []}, 500, [*taught], rules_off=[*self.rules_off])
        description = Description(config, tokenizer(), task)
        given = {"protected": protect, "resources": resources}
        self.stream = Pipeline(description, self, target, SearchOptions(), **given).stream

    @property
    def backend(self):
        return self

    def cross_attention(self, pairs):
        """Each token looks at its copies, or else evenly."""
        for source, target in pairs:
            weights = np.equal.outer(target, source) + 1e-3
            yield weights / weights.sum(1, keepdims=True)

    def search(self, requests, options):
        self.searches += 1
        self.requests = list(requests)
        for request in self.requests:
            self.asked.append(tokenizer().source.decode(request.source[:-1]))
            tokens = tokenizer().encode_target(self.model(self.asked[-1]))
            yield [Hypothesis(-1.0, tokens, [-0.1] * len(tokens))]

    def translate(self, line):
        return next(self.stream([line])).text


class Strict(Scripted):
    """A scripted translator with every rule on."""

    rules_off = ()


def log(folder, event):
    return read_log(folder / "run", event)


def run_main(capsys, *arguments):
    """Run the command in this process. Returns its status, output and messages."""
    try:
        status = main([str(argument) for argument in arguments])
    except SystemExit as exit:
        status = exit.code
    return status, *capsys.readouterr()


def zhuyi(*arguments, stdin=b"", **options):
    """Run the command in a process of its own."""
    command = [*ZHUYI, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)


def ids(*values):
    return np.array(values, np.int32)


def plain_attention(folder, inspection):
    """Each view's weights and each token's probability, from equation 1 in an ordinary pass."""
    from unittest.mock import patch

    import torch

    from zhuyi.model import attention
    from zhuyi.store.parameters import load_transformer

    def equation_1(*arguments):
        output, weights = attention.scaled_dot_product_attention(*arguments)
        heard.append(weights[0].numpy())
        return output

    (description, weights), heard = open_model(folder), []
    pieces, model = description.tokenizer, load_transformer(description.config, weights.read)
    source = [*map(pieces.source.id_of, inspection.source_tokens)]
    target = [*map(pieces.target.id_of, inspection.target_tokens)]
    with torch.no_grad(), patch.object(attention, "fused_attention", equation_1):
        logits = model(torch.tensor([source]), torch.tensor([[pieces.config.start, *target[:-1]]]))
    logits[0, :, pieces.config.banned] = -torch.inf
    n = description.config.encoder_layers
    views = {"encoder": heard[:n], "decoder": heard[n::2], "cross": heard[n + 1 :: 2]}
    probabilities = logits[0].softmax(-1)[range(len(target)), target].numpy()
    return {view: np.array(layers) for view, layers in views.items()}, probabilities
