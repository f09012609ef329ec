"""replay.tsv.xz has general pairs that come with a model, for fine-tuning and for its screen."""

import lzma
from pathlib import Path

from zhuyi.errors import ZhuyiError
from zhuyi.languages import same_language
from zhuyi.store.description import Direction

REPLAY = "replay.tsv.xz"  # a row with the two languages, and then pairs in random order


def read_replay(model: Path | None, direction: Direction) -> list[tuple[str, str]]:
    """Return the pairs that a model folder has for `direction`, or [] if it has none."""
    if not model or not (path := model / REPLAY).exists():
        return []
    try:
        lines = lzma.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
        languages, *rows = (line.split("\t") for line in lines)
        pairs = [(source, target) for source, target in rows]
    except (lzma.LZMAError, ValueError) as error:
        raise ZhuyiError(f"{path} is damaged. Copy the whole model folder again.") from error
    return pairs if all(map(same_language, languages, direction)) else []
