"""Fine-tuning replays general pairs that come with a model, so that it keeps what it knew."""

from zhuyi.corpus.cleaning import letters
from zhuyi.corpus.pairs import Pair
from zhuyi.training.parts import Part

REPLAY_SHARE = 0.25  # of a pass, by default


def share_of(replay: list[tuple[str, str]], part: Part, share: float) -> list[Pair]:
    """Return as many of the pairs as make up `share` of a pass beside `part`, or else all."""
    own = part.text.letters[1] * int(part.chosen.sum()) / part.text.count
    left = own * share / (1 - share)
    pairs = []
    for source, target in replay:
        if left <= 0:
            break
        pairs.append(Pair(source, target, "", 0))
        left -= letters(target)
    return pairs
