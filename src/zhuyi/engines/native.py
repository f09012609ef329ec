"""The native backend builds a model in the C++ engine from its configuration and weights."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from zhuyi import _native
from zhuyi.config import ModelConfig
from zhuyi.engines.packing import Packer, Vector
from zhuyi.engines.screen import open_screen, remembered, worth_screening
from zhuyi.errors import require
from zhuyi.search.stepper import IdPair, Stepper
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.store.replay import REPLAY, read_replay
from zhuyi.store.weights import Floats, WeightFile

BANNED = -1e30  # as an output bias; see native/engine/output_layer.cpp


class NativeBackend:
    def __init__(self, description: Description, weights: WeightFile, threads: int) -> None:
        supported = _native.supported_kernels()
        kernels = os.environ.get("ZHUYI_KERNELS") or supported[0]
        require(kernels in supported, f"ZHUYI_KERNELS must be one of {', '.join(supported)} here.")
        self.name, self._description = f"native int8 ({kernels})", description
        self.threads, self.width = threads, description.config.d_model
        with Packer(weights, threads) as packer:
            builder = _Builder(description.config, weights, packer)
            model = builder.build(description.tokenizer.config.banned)
        self.engine = _native.Engine(model, kernels, threads)
        shares = [threads // 2, threads - threads // 2] if threads > 1 else [1]
        self.lanes = [_native.Engine(model, kernels, share) for share in shares]
        self._model, self._fingerprint = model, weights.fingerprint
        self._folder = weights.path.absolute().parent

    def stepper(self) -> Stepper:
        return _native.Stepper(self.engine)

    @cached_property
    def screen(self) -> _native.Screen | None:
        """The screen is opened for the first search that prunes. Scoring never needs it."""
        description, task, model = self._description, self._description.task, self._model
        if not worth_screening(description):
            return None

        def fit() -> bytes:
            from zhuyi.engines.screening import fit_screen

            pairs = read_replay(self._folder, (task.source, task.target))
            return fit_screen(self.engine, model, description, [source for source, _ in pairs])

        settings = description.config, description.tokenizer.config, task.targets
        inputs = self._fingerprint, self.name, *settings, (self._folder / REPLAY).exists()
        return remembered(inputs, fit, lambda file: open_screen(file, model, description))

    @cached_property
    def spellings(self) -> _native.Spellings:
        """The bytes that each token adds to a text, which only constrained search needs."""
        target, size = self._description.tokenizer.target, self._description.config.vocab_size
        return _native.Spellings(target.spellings(size))

    def cross_attention(self, pairs: Iterable[IdPair], /) -> Iterator[Floats]:
        from zhuyi.engines.attention_weights import weights_in_batches

        return weights_in_batches(
            self._description, _native.Stepper(self.engine).attention_weights, pairs
        )


def _sinusoids(config: ModelConfig) -> _native.Sinusoids | None:
    """Return the engine's form of the sinusoids of zhuyi.model.positions.position_table."""
    d_model, fairseq = config.d_model, config.positions == "fairseq"
    if config.positions == "relative":
        return None
    steps = max(1, d_model // 2 - 1) if fairseq else d_model / 2
    timescales = [10000 ** (i / steps) for i in range(-(-d_model // 2))]
    return _native.Sinusoids(timescales, 2 * fairseq, config.positions == "sinusoidal")


class _Builder:
    def __init__(self, config: ModelConfig, weights: WeightFile, packer: Packer) -> None:
        self.config, self.weights = config, weights
        self.vector, self.matrix = packer.vector, packer.matrix
        self.output = "target_embedding" if config.tie_output else "output"
        self.balance = self.find_balance()

    def find_balance(self) -> Vector:
        """Return factors that divide the output layer's inputs and multiply its weights.

        A few features of T5's last norm have gains near a hundred times the rest. Their size would
        leave the others almost no int8 levels, so half of it, on a log scale, moves to the weights.
        Weights that were stored as int8 would lose more from being rounded again.
        """
        if not self.config.norm_first or self.weights.is_int8(f"{self.output}.weight"):
            return ()
        gains = [*map(abs, self.vector("decoder.norm.weight"))]
        typical = max(sorted(gains)[len(gains) // 2], 1e-3)
        return [math.sqrt(min(max(gain / typical, 1), 100)) for gain in gains]

    def balanced(self, vector: Vector) -> Vector:
        return [x / by for x, by in zip(vector, self.balance, strict=False)] or vector

    def build(self, banned: list[int]) -> _native.Model:
        config = self.config
        scales = [config.embedding_scale] * config.d_model
        output = self.matrix(self.output, input_scales=self.balance)
        target = output, self.balanced(scales)
        if not config.tie_output:
            target = self.matrix("target_embedding"), scales
        source = target if config.tie_source else (self.matrix("source_embedding"), scales)
        output.set_bias(0, self.vector("output.bias"))
        for token in banned:
            output.set_bias(token, [BANNED])
        encoder = self.stack("encoder", source, config.encoder_layers)
        decoder = self.stack("decoder", target, config.decoder_layers)
        shape = _native.Shape(
            d_model=config.d_model,
            heads=config.heads,
            d_k=config.d_k,
            d_v=config.d_v,
            max_length=MAX_LENGTH,
            norm_first=config.norm_first,
            activation=_native.Activation[config.activation],
            gated=config.gated,
        )
        return _native.Model(shape, encoder, decoder, output, _sinusoids(config))

    def stack(
        self,
        name: Literal["encoder", "decoder"],
        embedding: tuple[_native.Matrix, Vector],
        depth: int,
    ) -> _native.Stack:
        decodes, config = name == "decoder", self.config
        layers = [self.layer(f"{name}.layers.{i}", decodes) for i in range(depth)]
        if bias := self.vector(f"{name}.position_bias.weight"):
            reach, heads = config.relative_max_distance, config.heads
            near = config.distance_buckets(decodes)
            buckets = [
                near[reach + max(-reach, min(d, reach))] for d in range(1 - MAX_LENGTH, MAX_LENGTH)
            ]
            bias = [bias[bucket * heads + head] for head in range(heads) for bucket in buckets]
        norm = self.norm(f"{name}.norm", balanced=decodes) if config.norm_first else None
        return _native.Stack(*embedding, layers, norm, bias)

    def layer(self, name: str, decodes: bool) -> _native.Layer:
        def sublayer(kind: str, *groups: list[str]) -> _native.Sublayer:
            matrices = [
                self.matrix(*(f"{name}.{kind}.{part}" for part in group)) if group else None
                for group in groups
            ]
            return _native.Sublayer(self.norm(f"{name}.{kind}_block.norm"), *matrices)

        w_o = ["w_o"] if self.config.output_projection else []
        return _native.Layer(
            sublayer("self_attention", ["w_q", "w_k", "w_v"], w_o),
            sublayer("cross_attention", ["w_q"], w_o, ["w_k", "w_v"]) if decodes else None,
            sublayer("feed_forward", ["w_1", "w_3"] if self.config.gated else ["w_1"], ["w_2"]),
        )

    def norm(self, name: str, balanced: bool = False) -> _native.Norm:
        gain, bias = self.vector(f"{name}.weight"), self.vector(f"{name}.bias")
        if balanced:
            gain, bias = self.balanced(gain), self.balanced(bias)
        return _native.Norm(gain, bias, self.config.norm_epsilon)
