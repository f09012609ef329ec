"""The README's chart of speed.py's results."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure


def draw(rows: list[dict[str, Any]], machine: str, path: Path) -> None:
    figure = Figure(figsize=(7.2, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([r["name"] for r in rows], [r["ratio"] for r in rows], 0.62, color="#b5402a")
    axes.bar_label(bars, fmt="%.1f×", padding=4)
    axes.axvline(1, color="#222", linestyle="--", linewidth=1)
    axes.text(1, -0.62, " CTranslate2 int8 = 1", va="center", fontsize=9)
    axes.set_ylim(len(rows) - 0.5, -0.9)
    axes.margins(x=0.1)
    axes.set_xlabel(machine, fontsize=9, color="#555")
    axes.set_title("Zhuyi's translation speed, with the same weights", loc="left", fontsize=11)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "zhuyi"}):  # the same results give the same file
        figure.savefig(path, metadata={"Date": None})
