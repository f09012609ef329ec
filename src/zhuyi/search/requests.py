"""What search is asked, what it answers, and who may do it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zhuyi.base.checks import check_range, check_types
from zhuyi.errors import require

MAX_BEAM = 256


@dataclass(frozen=True)
class SearchOptions:
    """What the sentences of one batch have in common."""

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


class SearchRequest(NamedTuple):
    """One sentence."""

    source: Sequence[int]  # with its prefix and end token
    max_length: int  # output tokens, counting the end token


class Hypothesis(NamedTuple):
    score: float  # the sum of log_probs, divided by the length penalty
    tokens: list[int]  # the last is the end token, unless the length cap cut it off
    log_probs: list[float]


class Searcher(Protocol):
    def search(
        self, requests: Sequence[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        """Each request's hypotheses, best first. Another search may begin while this one waits."""
