"""All that search knows of a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:  # translating starts without NumPy
    import numpy as np
    from numpy.typing import NDArray

    Ids = NDArray[np.int32]
    LogProbs = NDArray[np.float32]
else:
    Ids = LogProbs = Any
IdPair = tuple[Sequence[int], Sequence[int]]  # a source and a target, each with its end token


class Stepper(Protocol):
    """A list of rows, each a source with the output so far.

    A step replaces the list: new row i is old row `parents[i]` followed by `tokens[i]`. Rows that
    no one continues are released, and a source with its last row. The rows of one source stay
    next to each other, and sources stay in the order they were admitted.
    """

    def admit(self, sources: Sequence[Sequence[int]], /) -> None:
        """Encode the sources, and add a row with no output for each, after the existing rows."""

    def step(self, tokens: Ids, parents: Ids, count: int, /) -> tuple[Ids, LogProbs]:
        """Return each new row's `count` likeliest tokens and log-probabilities: [rows, count].

        Where fewer tokens are possible, the rest have log-probability -inf.
        """

    def score(self, tokens: Ids, parents: Ids, following: Ids, /) -> LogProbs:
        """Step, and return the log-probability of each row's `following` token: [rows, 1]."""


class Backend(Protocol):
    """A loaded model. Its steppers are independent of each other, in any number of threads."""

    @property
    def name(self) -> str: ...

    def stepper(self) -> Stepper: ...

    def cross_attention(self, pairs: Iterable[IdPair], /) -> Iterator["NDArray[np.float32]"]:
        """Yield each pair's attention weights, [target, source], a row for each target token.

        It is the mean of the heads of the layer that aligns best, so a row sums to 1.
        """
