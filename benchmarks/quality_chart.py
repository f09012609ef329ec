"""The README's chart of quality against training time, from quality.py's results."""

import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = {"Zhuyi": "#b5402a", "Sockeye": "#444444"}


def main() -> None:
    results = json.loads(Path(__file__).with_name("quality.json").read_bytes())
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
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "zhuyi"}):
        figure.savefig(DOCS / "quality.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
