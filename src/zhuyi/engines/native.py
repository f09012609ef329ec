"""Describing a model to the C++ engine, which packs its weights as int8."""

import math
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Literal

import numpy as np

from zhuyi import _native
from zhuyi.config import ModelConfig
from zhuyi.engines.looking import look_in_batches
from zhuyi.engines.screen import Fit, remembered, worth_screening
from zhuyi.errors import ZhuyiError, require
from zhuyi.search.stepper import IdPair, Stepper
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.store.weights import Floats, WeightFile

BANNED = -1e30  # as an output bias; see native/engine/output_layer.cpp


class NativeBackend:
    def __init__(self, description: Description, weights: WeightFile, threads: int) -> None:
        supported = _native.supported_kernels()
        kernels = os.environ.get("ZHUYI_KERNELS") or supported[0]
        require(kernels in supported, f"ZHUYI_KERNELS must be one of {', '.join(supported)} here.")
        self.name, self._description = f"native int8 ({kernels})", description
        with ThreadPoolExecutor(min(threads, 4)) as packers:
            builder = _Builder(description.config, weights, packers)
            model = self._model = builder.build(description.tokenizer.config.banned)
        self.engine = _native.Engine(model, kernels, threads)
        shares = [threads // 2, threads - threads // 2] if threads > 1 else [1]
        self.lanes = [_native.Engine(model, kernels, share) for share in shares]
        self._fingerprint, self._output_bias = weights.fingerprint(), builder.output_bias

    def stepper(self) -> Stepper:
        return _native.Stepper(self.engine)

    @cached_property
    def screen(self) -> _native.Screen | None:
        def fit() -> Fit | None:
            from zhuyi.engines.screening import fit_screen

            return fit_screen(self.engine, self._model, self._output_bias, self._description)

        found = worth_screening(self._description) and remembered(self._fingerprint, fit)
        return found.screen(self._model, self._description) if found else None

    def spellings(self) -> _native.Spellings:
        return self._spellings

    @cached_property
    def _spellings(self) -> _native.Spellings:
        vocabulary, size = self._description.tokenizer.target, self._description.config.vocab_size
        return _native.Spellings(vocabulary.spellings(size))

    def cross_attention(self, pairs: Iterable[IdPair], /) -> Iterator[Floats]:
        return look_in_batches(self._description, _native.Stepper(self.engine).look, pairs)


def position_table(config: ModelConfig) -> Floats | None:
    """zhuyi.model.positions.position_table, without PyTorch."""
    if config.positions == "relative":
        return None
    d_model = config.d_model
    angle = np.arange(MAX_LENGTH)[:, None] / 10000 ** (np.arange(0, d_model, 2) / d_model)
    if config.positions == "fairseq":
        angle = np.arange(2, MAX_LENGTH + 2)[:, None] / 10000 ** np.linspace(0, 1, d_model // 2)
    sines, cosines = np.sin(angle), np.cos(angle[:, : d_model // 2])
    table = np.concatenate([sines, cosines], axis=1, dtype=np.float32)
    if config.positions == "sinusoidal":
        table[:, 0::2], table[:, 1::2] = sines, cosines
    return table


class _Builder:
    def __init__(
        self, config: ModelConfig, weights: WeightFile, packers: ThreadPoolExecutor
    ) -> None:
        self.config, self.weights, self.packers = config, weights, packers
        self.packing: list[Future[None]] = []
        matrices = [shape for shape in weights.shapes.values() if len(shape) == 2]
        self.arena = _native.Arena(sum(math.prod(-(-n // 16) * 16 for n in m) for m in matrices))
        self.output = "target_embedding" if config.tie_output else "output"
        self.balance = self.find_balance()

    def find_balance(self) -> Floats:
        """What each input of the output layer is divided by, and its weights multiplied by.

        A few features of T5's last norm have gains near a hundred times the rest. Their size would
        leave the others almost no int8 levels, so half of it, on a log scale, moves to the weights.
        Weights that were stored as int8 would lose more from being rounded again.
        """
        if not self.config.norm_first or self.weights.is_int8(f"{self.output}.weight"):
            return np.ones(self.config.d_model, np.float32)
        gain = np.abs(self.weights.read("decoder.norm.weight"))
        typical = max(float(np.sort(gain)[len(gain) // 2]), 1e-3)
        return np.sqrt(gain.clip(typical, 100 * typical) / typical)

    def build(self, banned: list[int]) -> _native.Model:
        config = self.config
        embedding_scales = np.full(config.d_model, config.embedding_scale, np.float32)
        output = self.matrix(self.output, scale=self.balance)
        target = output, embedding_scales / self.balance
        if not config.tie_output:
            target = self.matrix("target_embedding"), embedding_scales
        source = (
            target if config.tie_source else (self.matrix("source_embedding"), embedding_scales)
        )
        bias = self.optional("output.bias")
        bias = np.zeros(config.vocab_size, np.float32) if bias is None else bias
        bias[banned], self.output_bias = BANNED, bias
        output.set_bias(0, bias)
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
        model = _native.Model(shape, encoder, decoder, output, position_table(config))
        for packing in self.packing:
            packing.result()
        return model

    def stack(
        self,
        name: Literal["encoder", "decoder"],
        embedding: tuple[_native.Matrix, Floats],
        depth: int,
    ) -> _native.Stack:
        decodes, config = name == "decoder", self.config
        layers = [self.layer(f"{name}.layers.{i}", decodes) for i in range(depth)]
        bias = self.optional(f"{name}.position_bias.weight")
        if bias is not None:
            reach = config.relative_max_distance
            distance = np.arange(1 - MAX_LENGTH, MAX_LENGTH).clip(-reach, reach)
            bias = bias[np.array(config.distance_buckets(decodes))[distance + reach]].T.copy()
        norm = (
            self.norm(f"{name}.norm", self.balance if decodes else 1) if config.norm_first else None
        )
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

    def norm(self, name: str, divisor: Floats | float = 1) -> _native.Norm:
        gain, bias = self.weights.read(f"{name}.weight"), self.optional(f"{name}.bias")
        return _native.Norm(
            gain / divisor, None if bias is None else bias / divisor, self.config.norm_epsilon
        )

    def matrix(self, *names: str, scale: Floats | None = None) -> _native.Matrix:
        """Linear maps of one input, side by side. The weights arrive in the background."""
        shapes = [self.weights.shapes[f"{name}.weight"] for name in names]
        matrix, first = _native.Matrix(sum(rows for rows, _ in shapes), shapes[0][1], self.arena), 0
        for name, (rows, _) in zip(names, shapes, strict=True):
            self.packing.append(
                self.packers.submit(self.pack, matrix, first, f"{name}.weight", scale)
            )
            if (bias := self.optional(f"{name}.bias")) is not None:
                matrix.set_bias(first, bias)
            first += rows
        return matrix

    def pack(self, matrix: _native.Matrix, first: int, name: str, scale: Floats | None) -> None:
        for row, block in self.weights.blocks(name):
            if scale is not None:
                with np.errstate(all="ignore"):  # `fill` refuses what is not finite
                    block *= scale
            try:
                matrix.fill(first + row, block)
            except ZhuyiError as error:
                raise self.weights.damaged(f"in {name}, {error}") from error

    def optional(self, name: str) -> Floats | None:
        return self.weights.read(name) if name in self.weights.shapes else None
