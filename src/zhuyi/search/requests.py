"""These are the requests that search takes, its results, and the interfaces that it has."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zhuyi.base.checks import check_range, check_types
from zhuyi.errors import require
from zhuyi.search.stepper import Backend

MAX_BEAM = 256
# Nats behind the best. On Multi30k it saves a third of the arithmetic, and moves BLEU by under 0.2.
PRUNING_MARGIN = 1.5
# Nats behind a hypothesis that has just written the same token. The two will mostly go on alike, so
# the worse seldom catches up. This saves a tenth of what is left.
SAME_TOKEN_MARGIN = 0.5


@dataclass(frozen=True)
class SearchOptions:
    """The settings of beam search, which all sentences of one batch share."""

    beam: int = 4
    n_best: int = 1
    length_penalty: float = 0.6
    exact: bool = False

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 1, MAX_BEAM, "n_best", "beam")  # the beam may follow from n_best
        check_range(self, 0, 10, "length_penalty")
        require(
            self.n_best <= self.beam,
            f"A beam of {self.beam} cannot give the {self.n_best} best. Widen the beam.",
        )

    @property
    def prunes(self) -> bool:
        """Whether to drop unlikely hypotheses early. A strong length penalty could revive them."""
        return not self.exact and self.n_best == 1 and self.length_penalty <= 1

    @property
    def margin(self) -> float:
        return PRUNING_MARGIN if self.prunes else math.inf

    @property
    def same_token_margin(self) -> float:
        return SAME_TOKEN_MARGIN if self.prunes else math.inf


class SpecialTokens(NamedTuple):
    start: int
    end: int
    blanks: Sequence[int] = ()  # an output of these alone may not end
    spelling: Callable[[int], bytes] = lambda _: b""  # for constraints


class Phrase(NamedTuple):
    text: str  # however the model spells it in tokens
    least: int = 1  # times that it must be written
    most: int | None = None  # and may be
    after: Sequence[int] = ()  # the places of the phrases that must come before it


class Constraints(NamedTuple):
    phrases: Sequence[Phrase] = ()
    min_length: int = 0  # tokens before the end token
    max_repeats: int | None = None  # of any three tokens in a row


class MemoryBias(NamedTuple):
    """The translation of a near match in a translation memory, whose tokens earn a bonus."""

    tokens: Sequence[int]
    weight: float  # nats; see memory_bias.py


class SearchRequest(NamedTuple):
    """One sentence to translate, as token ids.

    The source is never empty, and the result does not depend on the rest of the batch.
    `SearchRequest([71, 9, 3], max_length=20)` asks for up to 20 tokens, where 3 is the end token.
    """

    source: Sequence[int]  # with its prefix and end token
    max_length: int  # output tokens, counting the end token
    constraints: Constraints | None = None  # search these with `exact`; there may be no result
    biases: Sequence[MemoryBias] = ()
    opening: Sequence[int] = ()  # at most one token that the decoder reads first; no output has it


class Hypothesis(NamedTuple):
    score: float  # the sum of log_probs and of any bonuses, divided by the length penalty
    tokens: list[int]  # the last is the end token, unless the length cap cut it off
    log_probs: list[float]


class Search(Protocol):
    """One batch, which sentences may join between any two steps."""

    def admit(self, requests: Mapping[int, SearchRequest]) -> None: ...

    def step(self) -> list[tuple[int, list[Hypothesis]]]:
        """Add a token to every sentence, and return each finished one's key and hypotheses."""


class Searcher(Protocol):
    @property
    def backend(self) -> Backend: ...

    def search(
        self, requests: Iterable[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        """Yield each request's hypotheses, best first. Another search may begin meanwhile."""
