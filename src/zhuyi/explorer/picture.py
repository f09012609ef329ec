"""A heat map as SVG, for a paper or a slide."""

import html
import unicodedata
from collections.abc import Sequence

import numpy as np

from zhuyi.errors import require
from zhuyi.explorer.labels import axes
from zhuyi.explorer.trace import VIEWS, Trace

CELL, FONT = 24, 13
WARM, COOL = np.array([166, 44, 24]), np.array([33, 88, 150])
TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Cross-attention",
}


def attention_picture(trace: Trace, view: str, layer: int | None, head: int | None) -> str:
    require(view in VIEWS, f"The view must be one of {', '.join(VIEWS)}, not {view!r}.")
    attention = getattr(trace, view)
    layers, heads = attention.weights.shape[:2]
    layer = layers if layer is None else layer
    require(layer in range(1, layers + 1), f"The layer must be from 1 to {layers}, not {layer}.")
    if head is not None:
        require(head in range(1, heads + 1), f"The head must be from 1 to {heads}, not {head}.")
    weights = attention.weights[layer - 1]
    which = "mean of the heads" if head is None else f"head {head}"
    return heat_map(
        weights.mean(0) if head is None else weights[head - 1],
        *axes(trace, view),
        f"{TITLES[view]}, layer {layer}, {which}",
        causal=view == "decoder",
    )


def heat_map(
    values: np.ndarray,  # from -1 to 1
    rows: Sequence[str],
    columns: Sequence[str],
    title: str,
    causal: bool = False,
    cell: int = CELL,
) -> str:
    left, top = 16 + max(map(_width, rows)), 44 + round(0.87 * max(map(_width, columns)))
    width = max(left + cell * len(columns) + 40, _width(title) + 16)
    height = top + cell * len(rows) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{FONT}">',
        f'<rect width="100%" height="100%" fill="#fff"/><text x="8" y="20">{_text(title)}</text>',
    ]
    for j, label in filter(lambda item: item[1], enumerate(columns)):
        place = f"translate({left + cell * j + cell // 2 + 3} {top - 6}) rotate(-60)"
        parts.append(f'<text transform="{place}">{_text(label)}</text>')
    for i, label in enumerate(rows):
        y = top + cell * i
        if label:
            place = f'x="{left - 6}" y="{y + cell // 2 + 4}" text-anchor="end"'
            parts.append(f"<text {place}>{_text(label)}</text>")
        for j, value in enumerate(values[i]):
            colour = 255 + abs(value) * ((WARM if value > 0 else COOL) - 255)
            fill = "d9dce1" if causal and j > i else bytes(colour.round().astype(np.uint8)).hex()
            parts.append(f'<path d="M{left + cell * j} {y}h{cell}v{cell}h-{cell}" fill="#{fill}"/>')
    frame = f'x="{left}" y="{top}" width="{cell * len(columns)}" height="{cell * len(rows)}"'
    return "\n".join([*parts, f'<rect {frame} fill="none" stroke="#999"/></svg>\n'])


def _text(label: str) -> str:
    """Return a label as XML text, with control characters spelled out as XML requires."""
    shown = label.removeprefix("▁") or label
    return html.escape("".join(c if c.isprintable() else repr(c)[1:-1] for c in shown))


def _width(label: str) -> int:
    return round(FONT * sum(1 if unicodedata.east_asian_width(c) in "WF" else 0.6 for c in label))
