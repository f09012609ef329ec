"""A picture of a run's learning curves, from its log."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 380, 56, 700, 48, 330
MAX_POINTS = 300
SERIES = {
    "train": ("#8a94a6", "training, with dropout and label smoothing"),
    "validate": ("#b5402a", "validation"),
}


def learning_curves(records: Iterable[Mapping[str, Any]]) -> str:
    """Return the losses as an SVG chart, without the steps that a crash undid."""
    losses: dict[str, dict[int, float]] = {event: {} for event in SERIES}
    for record in records:
        if record["event"] == "start":
            losses = {
                event: {step: loss for step, loss in points.items() if step <= record["step"]}
                for event, points in losses.items()
            }
        elif record["event"] in SERIES and record["loss"] is not None:
            losses[record["event"]][record["step"]] = record["loss"]
    curves = {event: _thinned(points) for event, points in losses.items() if points}
    everything = np.concatenate(list(curves.values()))
    steps, nats = (_ticks(top) for top in everything.max(axis=0))

    def x(step: float) -> str:
        return f"{LEFT + (RIGHT - LEFT) * step / steps[-1]:.1f}"

    def y(loss: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * loss / nats[-1]:.1f}"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LEFT}" y="26" font-size="15">Loss, in nats for each token</text>',
        f'<text x="{RIGHT}" y="{HEIGHT - 10}" text-anchor="end">Step</text>',
    ]
    for tick in nats:
        parts.append(f'<path d="M{LEFT} {y(tick)}H{RIGHT}" stroke="#e3e3e3"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y(tick)}" dy="4" text-anchor="end">{tick:g}</text>')
    for tick in steps:
        label = f'<text x="{x(tick)}" y="{BOTTOM + 18}" text-anchor="middle">{tick:,.10g}</text>'
        parts.append(label)
    for row, (event, points) in enumerate(curves.items()):
        colour, name = SERIES[event]
        line = " ".join(f"{x(step)},{y(loss)}" for step, loss in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        if len(points) <= 30:
            parts += [f'<circle cx="{x(s)}" cy="{y(n)}" r="3" fill="{colour}"/>' for s, n in points]
        place = f'x="{RIGHT}" y="{18 + 17 * row}" text-anchor="end"'
        parts.append(f'<text {place} fill="{colour}">{name}</text>')
    return "\n".join([*parts, "</svg>\n"])


def _thinned(points: dict[int, float]) -> np.ndarray:
    groups = np.array_split(np.array(sorted(points.items())), min(len(points), MAX_POINTS))
    return np.array([group.mean(axis=0) for group in groups])


def _ticks(top: float) -> list[float]:
    """Return round numbers for an axis from 0 to just past `top`."""
    top = max(top, 0.01)
    power = 10 ** math.floor(math.log10(top / 8))
    gap = next(power * m for m in (1, 2, 5, 10) if 8 * power * m >= top)
    return [gap * i for i in range(math.ceil(top / gap) + 1)]
