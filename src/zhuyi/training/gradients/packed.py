"""A faster twin of zhuyi.model for CPUs, with no padding and a hand-written backward pass.

Each part returns its output and a function that takes the output's gradient, adds to the gradients
of the part's weights, and returns the input's. Tests hold the result equal to autograd's.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from zhuyi._native import Attended, TrainingKernels
from zhuyi.config import ModelConfig
from zhuyi.corpus.tokens import Ids, Sentences
from zhuyi.model.positions import position_table
from zhuyi.store.weights import Floats
from zhuyi.training.gradients.batches import Batch
from zhuyi.training.gradients.flat import Flat
from zhuyi.training.gradients.loss import Objective

Part = tuple[Floats, Callable[..., Any]]

LOGITS_AT_A_TIME = 1 << 21  # few enough to stay in the cache
MIN_CHUNK = 256  # tokens; with fewer, reading the output matrix would cost more than using it


def multiply_floats(
    left: Floats,
    right: Floats,
    out: Floats,
    bias: Floats | None = None,
    beta: float = 0,
    relu: bool = False,
) -> None:
    """Do TrainingKernels.multiply in float32. It takes a bias or a beta, not both."""
    a, b, result = map(torch.from_numpy, (left, right, out))
    if bias is None:
        result.addmm_(a, b, beta=beta)
    else:
        torch.addmm(torch.from_numpy(bias), a, b, out=result)
    if relu:
        result.relu_()


def _empty(*shape: int) -> Floats:
    return np.empty(shape, np.float32)


def _add_at(table: Floats, rows: np.ndarray, values: Floats, factor: float = 1) -> None:
    torch.from_numpy(table).index_add_(0, *map(torch.from_numpy, (rows, values)), alpha=factor)


def _swish(x: Floats) -> Part:
    def back(dy: Floats) -> Floats:
        return torch.ops.aten.silu_backward(torch.from_numpy(dy), torch.from_numpy(x)).numpy()

    return torch.nn.functional.silu(torch.from_numpy(x)).numpy(), back


class PackedModel:
    """One thread's model, which reads the shared weights and adds to its own gradient."""

    def __init__(
        self,
        config: ModelConfig,
        flat: Flat,
        gradient: torch.Tensor,
        kernels: TrainingKernels,
        precision: str,
    ) -> None:
        self.gradient, self._config, self._kernels = gradient, config, kernels
        self._multiply_finely = multiply_floats if precision == "float32" else kernels.multiply
        self._multiply = self._multiply_finely
        if precision == "int8":
            self._multiply = partial(kernels.multiply, coarse=True)
        self._table = _empty(0, config.d_model)

        @cache
        def parameter(first: str, last: str | None = None) -> tuple[Floats, Floats]:
            weight, change = (flat.view(x, first, last).numpy() for x in (flat.weights, gradient))
            return weight, change

        self._parameter = parameter

    def loss(
        self, batch: Batch, objective: Objective, scale: float, random: np.random.Generator
    ) -> float:
        """Return the summed cross-entropy, and add `scale` times its gradient to `gradient`.

        With a scale of 0 this is validation: no dropout, and no gradient.
        """
        config, self._batch = self._config, batch
        self._random, self._dropout = random, config.dropout if scale else 0.0
        table = "target_embedding" if config.tie_source else "source_embedding"
        self._memory, encoder_back = self._stack("encoder", table, batch.source)
        self._d_memory = np.zeros_like(self._memory)
        x, decoder_back = self._stack("decoder", "target_embedding", batch.target)
        loss, dx = self._output(x, batch.labels.ids, objective, scale)
        if scale:
            decoder_back(dx)
            encoder_back(self._d_memory)
        return loss

    def _stack(self, name: str, table: str, tokens: Sentences) -> Part:
        config, decoder = self._config, name == "decoder"
        x, back = self._embed(table, tokens)
        backs = [back]
        attentions = ["self_attention", "cross_attention"] if decoder else ["self_attention"]
        for layer in range(config.decoder_layers if decoder else config.encoder_layers):
            for kind in *attentions, "feed_forward":
                x, back = self._add_and_norm(x, f"{name}.layers.{layer}.{kind}")
                backs.append(back)
        if config.norm_first:
            x, back = self._norm(x, f"{name}.norm")
            backs.append(back)

        def stack_back(dx: Floats) -> None:
            while backs:  # what a part kept is freed as soon as it is done
                dx = backs.pop()(dx)

        return x, stack_back

    def _embed(self, name: str, tokens: Sentences) -> Part:
        config, (table, d_table) = self._config, self._parameter(f"{name}.weight")
        if (longest := int(tokens.lengths.max())) > len(self._table):
            self._table = position_table(config, 2 * longest).numpy()
        x = table[tokens.ids] * np.float32(config.embedding_scale) + self._table[tokens.positions()]
        y, drop_back = self._drop(x, None)
        return y, lambda dy: _add_at(d_table, tokens.ids, drop_back(dy), config.embedding_scale)

    def _add_and_norm(self, x: Floats, name: str) -> Part:
        sublayer = self._feed_forward if name.endswith("feed_forward") else self._attention
        if self._config.norm_first:
            normed, norm_back = self._norm(x, f"{name}_block.norm")
            y, sublayer_back = sublayer(normed, name)
            y, drop_back = self._drop(y, x)
            return y, lambda dy: norm_back(sublayer_back(drop_back(dy)), dy)
        y, sublayer_back = sublayer(x, name)
        y, drop_back = self._drop(y, x)
        y, norm_back = self._norm(y, f"{name}_block.norm")
        return y, lambda dy: np.add(dx := norm_back(dy), sublayer_back(drop_back(dx)), out=dx)

    def _drop(self, x: Floats, residual: Floats | None) -> Part:
        rate, key = self._dropout, self._random.bit_generator.random_raw() >> 32

        def drop(x: Floats, residual: Floats | None = None) -> Floats:
            if not rate and residual is None:
                return x
            self._kernels.drop(x, residual, rate, key, out := np.empty_like(x))
            return out

        return drop(x, residual), drop

    def _norm(self, x: Floats, name: str) -> Part:
        gain, d_gain = self._parameter(f"{name}.weight")
        bias, d_bias = self._parameter(f"{name}.bias")
        y, moments = np.empty_like(x), _empty(2 * len(x))
        self._kernels.normalize(x, gain, bias, self._config.norm_epsilon, y, moments)

        def back(dy: Floats, onto: Floats | None = None) -> Floats:
            dx = np.zeros_like(x) if onto is None else onto
            self._kernels.normalize_back(dy, x, moments, gain, dx, d_gain, d_bias)
            return dx

        return y, back

    def _linear(self, x: Floats, name: str, first: str, last: str = "", relu: bool = False) -> Part:
        """Apply the linear maps from `first` to `last`, such as W_Q to W_V, in one product."""
        first, last = f"{name}.{first}", f"{name}.{last or first}"
        weight, d_weight = self._parameter(f"{first}.weight", f"{last}.weight")
        bias, d_bias = self._parameter(f"{first}.bias", f"{last}.bias")
        y = _empty(len(x), len(weight))
        self._multiply(x, weight.T, y, bias, 0, relu)
        active = y if relu else None

        def back(dy: Floats, onto: Floats | None = None) -> Floats:
            if active is not None:
                self._kernels.relu_back(dy, active)
            self._kernels.add_rows(dy, d_bias)
            self._multiply(dy.T, x, d_weight, None, 1)
            dx = np.empty_like(x) if onto is None else onto
            self._multiply(dy, weight, dx, None, float(onto is not None))
            return dx

        return y, back

    def _feed_forward(self, x: Floats, name: str) -> Part:
        relu = self._config.activation == "relu"  # which is part of the product
        hidden, first_back = self._linear(x, name, "w_1", relu=relu)
        hidden, activation_back = (hidden, lambda dy: dy) if relu else _swish(hidden)
        y, second_back = self._linear(hidden, name, "w_2")
        return y, lambda dy: first_back(activation_back(second_back(dy)))

    def _attention(self, x: Floats, name: str) -> Part:
        config, (source, target, _) = self._config, self._batch
        cross, decoder = name.endswith("cross_attention"), name.startswith("decoder")
        own, own_back = self._linear(x, name, "w_q", "w_q" if cross else "w_v")
        other, other_back = self._linear(self._memory, name, "w_k", "w_v") if cross else (own, None)
        keys, values = config.heads * config.d_k, config.heads * config.d_v

        def split(own: Floats, other: Floats) -> tuple[Floats, Floats, Floats]:
            return own[:, :keys], other[:, -keys - values : -values], other[:, -values:]

        queries = (target if decoder else source).lengths
        lengths, heads = (queries, source.lengths if cross else queries), _empty(len(x), values)
        attended = Attended(
            self._kernels, *split(own, other), *lengths, config.heads, decoder and not cross, heads
        )
        y, output_back = self._linear(heads, name, "w_o")

        def back(dy: Floats) -> Floats:
            d_own = np.empty_like(own)
            d_other = np.empty_like(other) if cross else d_own
            attended.back(output_back(dy), *split(d_own, d_other))
            if other_back:
                other_back(d_other, self._d_memory)
            return own_back(d_own)

        return y, back

    def _output(
        self, x: Floats, labels: Ids, objective: Objective, scale: float
    ) -> tuple[float, Floats]:
        """Return the loss and the gradient of `x`, making logits for a few tokens at a time."""
        table = "target_embedding" if self._config.tie_output else "output"
        weight, d_table = self._parameter(f"{table}.weight")
        bias = d_biases = None
        if self._config.output_bias:
            bias, d_biases = self._parameter("output.bias")
        d_weight, d_bias = d_table, d_biases
        if sample := objective.candidates(labels, self._random):
            weight, labels = weight[sample.pieces], sample.labels
            bias = sample.log_weights + (0 if bias is None else bias[sample.pieces])
            d_weight = np.zeros_like(weight)
            d_bias = None if d_bias is None else np.zeros_like(bias)
        chunks = -(-len(x) // max(MIN_CHUNK, LOGITS_AT_A_TIME // len(weight)))
        loss, dx = 0.0, np.empty_like(x)
        split = [np.array_split(array, chunks) for array in (x, labels, dx)]
        for part, wanted, d_part in zip(*split, strict=True):
            logits = _empty(len(part), len(weight))
            self._multiply(part, weight.T, logits, bias)
            loss += self._kernels.cross_entropy(logits, wanted, objective.smoothing, scale)
            if scale:
                # In 8 bits, the many small probabilities would be rounded away beside the label's.
                self._multiply_finely(logits.T, part, d_weight, None, 1)
                self._multiply_finely(logits, weight, d_part)
                if d_bias is not None:
                    self._kernels.add_rows(logits, d_bias)
        if sample:
            _add_at(d_table, sample.pieces, d_weight)
            if d_biases is not None and d_bias is not None:
                d_biases[sample.pieces] += d_bias
        return loss, dx
