"""Fine-tuning replays general pairs that come with a model, so that it keeps what it knew."""

import lzma
from pathlib import Path

from zhuyi.corpus.cleaning import letters
from zhuyi.corpus.pairs import Pair
from zhuyi.errors import ZhuyiError
from zhuyi.languages import same_language
from zhuyi.store.description import Direction
from zhuyi.training.parts import Part

REPLAY = "replay.tsv.xz"  # a row with the two languages, and then pairs in random order
REPLAY_SHARE = 0.25  # of a pass, by default


def read_replay(model: Path | None, direction: Direction) -> list[Pair]:
    """Return the pairs that a model folder has for `direction`, or [] if it has none."""
    if not model or not (path := model / REPLAY).exists():
        return []
    try:
        lines = lzma.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
        languages, *rows = (line.split("\t") for line in lines)
        pairs = [Pair(source, target, "", 0) for source, target in rows]
    except (lzma.LZMAError, ValueError) as error:
        raise ZhuyiError(f"{path} is damaged. Copy the whole model folder again.") from error
    return pairs if all(map(same_language, languages, direction)) else []


def share_of(replay: list[Pair], part: Part, share: float) -> list[Pair]:
    """Return as many of the pairs as make up `share` of a pass beside `part`, or else all."""
    own = part.text.letters[1] * int(part.chosen.sum()) / part.text.count
    left = own * share / (1 - share)
    for count, pair in enumerate(replay):
        if left <= 0:
            return replay[:count]
        left -= letters(pair.target)
    return replay
