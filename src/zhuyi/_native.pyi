"""The C++ engine. Wrong shapes and ids raise ZhuyiError."""

import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Vector = Sequence[float]

def supported_kernels() -> list[str]: ...
def word_sum(content: memoryview, /) -> int: ...

class Stored(enum.Enum):
    F32 = 0
    F16 = 1
    I8 = 2

class Arena:
    def __init__(self, size: int) -> None: ...

class Matrix:
    bias: list[float]
    def __init__(self, columns: int, depth: int, arena: Arena | None = None) -> None: ...
    def fill(self, first: int, weights: _Floats, /) -> None: ...
    def read(self, first: int, count: int, /) -> _Floats: ...
    def load(
        self,
        first: int,
        content: memoryview,
        stored: Stored,
        by_column: _Vector,
        by_input: _Vector,
        /,
    ) -> None: ...
    def set_bias(self, first: int, bias: _Vector, /) -> None: ...

class Norm:
    def __init__(self, gain: _Vector, bias: _Vector, epsilon: float) -> None: ...

class Sublayer:
    def __init__(
        self, norm: Norm, first: Matrix | None, last: Matrix | None, memory: Matrix | None = None
    ) -> None: ...

class Layer:
    def __init__(
        self, self_attention: Sublayer, cross_attention: Sublayer | None, feed_forward: Sublayer
    ) -> None: ...

class Stack:
    def __init__(
        self,
        embedding: Matrix,
        embedding_scales: _Vector,
        layers: Sequence[Layer],
        final_norm: Norm | None,
        distance_bias: _Vector,
    ) -> None: ...

class Activation(enum.Enum):
    relu = 0
    swish = 1
    gelu = 2
    gelu_tanh = 3

class Shape:
    def __init__(
        self,
        d_model: int,
        heads: int,
        d_k: int,
        d_v: int,
        max_length: int,
        norm_first: bool,
        activation: Activation,
        gated: bool = False,
    ) -> None: ...

class Sinusoids:
    def __init__(self, timescales: _Vector, first: int, interleaved: bool) -> None: ...

class Model:
    output: Matrix
    def __init__(
        self,
        shape: Shape,
        encoder: Stack,
        decoder: Stack,
        output: Matrix,
        sinusoids: Sinusoids | None,
    ) -> None: ...

class Engine:
    def __init__(self, model: Model, kernels: str, threads: int) -> None: ...

class Screen:
    def __init__(
        self,
        model: Model,
        down: Matrix,
        up: Matrix,
        common: Sequence[int],
        copies: bool,
        panels: int,
        reach: float,
        rest_weight: float,
    ) -> None: ...

class Stepper:
    def __init__(self, engine: Engine, screen: Screen | None = None) -> None: ...
    def observe(self, tokens: _Ids, parents: _Ids, count: int, /) -> tuple[_Ids, _Floats, _Floats]:
        """Step, and also return the decoder's states, which the output layer was given."""
    def admit(self, sources: Sequence[Sequence[int]], /) -> None: ...
    def step(self, tokens: _Ids, parents: _Ids, count: int, /) -> tuple[_Ids, _Floats]: ...
    def score(self, tokens: _Ids, parents: _Ids, following: _Ids, /) -> _Floats: ...
    def attention_weights(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], layer: int, /
    ) -> list[_Floats]: ...

class Spellings:
    def __init__(self, pieces: Sequence[bytes], /) -> None: ...

_Numbered = Iterable[tuple[int, Any]]  # of SearchRequest
_Done = list[tuple[int, list[tuple[float, list[int], list[float]]]]]

class BeamSearch:
    sentences: int
    rows_stepped: int
    def __init__(
        self, engine: Engine, screen: Screen | None, special: Any, options: Any
    ) -> None: ...
    def admit(self, requests: _Numbered, spellings: Callable[[], Spellings], /) -> None: ...
    def step(self) -> _Done: ...

class Queue:
    def __init__(self, size: int, tokens_a_place: int) -> None: ...
    def put(self, requests: _Numbered, spellings: Callable[[], Spellings], /) -> None: ...
    def take(self) -> _Done: ...
    def serve(self, search: BeamSearch, seconds: float, until_any_is_done: bool) -> bool: ...
    def close(self) -> None: ...

class TrainingKernels:
    name: str
    @property
    def precisions(self) -> list[str]: ...
    def multiply(
        self,
        left: _Floats,
        right: _Floats,
        out: _Floats,
        bias: _Floats | None = None,
        beta: float = 0,
        relu: bool = False,
        coarse: bool = False,
    ) -> None: ...
    def normalize(
        self, x: _Floats, gain: _Floats, bias: _Floats, eps: float, y: _Floats, moments: _Floats, /
    ) -> None: ...
    def muon(
        self,
        weights: _Floats,
        gradient: _Floats,
        momentum: _Floats,
        gradient_factor: float,
        momentum_factor: float,
        rate: float,
        kept: float,
        steps: int,
    ) -> None: ...
    def normalize_back(
        self,
        dy: _Floats,
        x: _Floats,
        moments: _Floats,
        gain: _Floats,
        dx: _Floats,
        d_gain: _Floats,
        d_bias: _Floats,
    ) -> None: ...
    def drop(
        self, x: _Floats, residual: _Floats | None, rate: float, key: int, out: _Floats
    ) -> None: ...
    def relu_back(self, dy: _Floats, y: _Floats) -> None: ...
    def add_rows(self, x: _Floats, sums: _Floats) -> None: ...
    def cross_entropy(
        self, logits: _Floats, labels: _Ids, smoothing: float, scale: float
    ) -> float: ...

class Attended:
    def __init__(
        self,
        kernels: TrainingKernels,
        query: _Floats,
        key: _Floats,
        value: _Floats,
        query_lengths: _Ids,
        key_lengths: _Ids,
        heads: int,
        causal: bool,
        out: _Floats,
    ) -> None: ...
    def back(self, d_out: _Floats, d_query: _Floats, d_key: _Floats, d_value: _Floats) -> None: ...

def training_kernels() -> list[TrainingKernels]:
    """Return the training kernels that this CPU can run, fastest first."""
