"""The README.md in a model folder."""

from collections.abc import Mapping
from pathlib import Path

from zhuyi.store.description import Task
from zhuyi.store.folder import CARD


def model_card(task: Task, origin: str, facts: Mapping[str, str]) -> str:
    return (
        f"# {task.title}\n\n"
        f"A Transformer {origin} Zhuyi. Use it with `zhuyi translate THIS_FOLDER`.\n\n"
        + "".join(f"- {name}: {fact}\n" for name, fact in facts.items())
    )


def quoted_card(model: Path, heading: str) -> str:
    """Return a model's card as a quoted section, which passes on its source and licence."""
    if not (model / CARD).exists():
        return ""
    lines = (model / CARD).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return f"\n## {heading}\n\n" + "".join(f"> {line}\n" for line in lines)
