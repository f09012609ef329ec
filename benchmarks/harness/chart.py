"""The README's charts, of speed.py's and quality.py's results."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

COLOURS = {"Zhuyi": "#b5402a", "Sockeye": "#444444"}


def speed(rows: list[dict[str, Any]], machine: str, path: Path) -> None:
    figure = Figure(figsize=(7.2, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([r["name"] for r in rows], [r["ratio"] for r in rows], 0.62, color="#b5402a")
    axes.bar_label(bars, fmt="%.2f×", padding=4)
    axes.axvline(1, color="#222", linestyle="--", linewidth=1)
    axes.text(1, -0.62, " CTranslate2 int8 = 1", va="center", fontsize=9)
    axes.set_ylim(len(rows) - 0.5, -0.9)
    axes.margins(x=0.1)
    axes.set_xlabel(machine, fontsize=9, color="#555")
    axes.set_title("Zhuyi's translation speed, with the same weights", loc="left", fontsize=11)
    axes.tick_params(axis="y", length=0)
    _save(figure, path)


def quality(results: dict[str, list[dict[str, float]]], path: Path) -> None:
    figure = Figure(figsize=(7.2, 3.1), layout="constrained")
    axes = figure.subplots()
    for name, colour in COLOURS.items():
        minutes = [run["seconds"] / 60 for run in results[name]]
        scores = [run["test"] for run in results[name]]
        axes.plot(minutes, scores, "o-", color=colour, label=name)
        beside = 0, 7 if name == "Zhuyi" else -15
        for point in zip(minutes, scores, strict=True):
            axes.annotate(f"{point[1]:.1f}", point, beside, textcoords="offset points", ha="center")
    axes.set(xscale="log", ylim=(28, 42), ylabel="BLEU on test2016")
    axes.set_xticks([1, 2, 5, 10], ["1", "2", "5", "10"])
    axes.minorticks_off()
    axes.set_xlabel("Minutes of training on two CPU cores")
    axes.set_title("Multi30k, English to German", loc="left", fontsize=11)
    axes.legend(frameon=False, loc="lower right")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    figure.axes[0].spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "zhuyi"}):  # the same results give the same file
        figure.savefig(path, metadata={"Date": None})
