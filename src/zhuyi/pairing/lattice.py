"""Two sequences are paired in order, and each pairing gets its probability.

A path through the lattice goes from (0, 0) to the two lengths. A step pairs the next few items of
both sequences, or passes over one item. The forward-backward algorithm sums over all paths, so a
pairing that has an equally good rival gets a low probability, however well it fits.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from math import exp, log1p
from typing import NamedTuple

STRONG, LEAD = 5.0, 2.0  # the evidence for an anchor, and by how much it beats any rival's
MARGIN = 4  # items on each side of an anchor that are searched
AREA = 100_000  # points between two anchors that are all searched
WIDTH = 50  # or else so many items on each side of the straight way between them
NEVER = -1e18

Point = tuple[int, int]


class Steps(NamedTuple):
    """Steps gives the log-probability of each kind of step, before the texts are looked at."""

    shapes: Mapping[Point, float]  # by how many items of each sequence are paired
    gap: float  # to begin passing over items, and again to end
    skip: float  # for each item that is passed over


class Link(NamedTuple):
    sources: range
    targets: range
    chance: float


def likely_links(
    end: Point, weigh: Callable[[range, range], float], steps: Steps, anchors: Iterable[Point] = ()
) -> list[Link]:
    """Return the links with a chance of over a half, in order. No two such can cross or overlap.

    `weigh` gives the evidence for a link. Only the paths near the `anchors` are tried.
    """
    rows, gap, skip = _corridor(end, anchors), steps.gap, steps.skip
    points = [(i, j) for i, row in enumerate(rows) for j in row]
    # For each point, the sum over the paths that reach it by a link, and by passing over an item.
    linked, skipped = {(0, 0): 0.0}, dict[Point, float]()
    links = defaultdict[Point, list[tuple[Point, float]]](list)
    for point in points:
        (i, j), by_link, by_skip = point, linked.get(point, NEVER), skipped.get(point, NEVER)
        linking, skipping = _add(by_link, by_skip + gap), _add(by_link + gap, by_skip) + skip
        for after in (i + 1, j), (i, j + 1):
            skipped[after] = _add(skipped.get(after, NEVER), skipping)
        for (down, right), prior in steps.shapes.items():
            if i + down < len(rows) and j + right in rows[i + down]:
                after = i + down, j + right
                weight = prior + weigh(range(i, i + down), range(j, j + right))
                linked[after] = _add(linked.get(after, NEVER), linking + weight)
                links[point].append((after, weight))
    total = _add(linked.get(end, NEVER), skipped.get(end, NEVER) + gap)

    # Likewise for the paths from each point to the end.
    after_link, after_skip, found = {end: 0.0}, {end: gap}, []
    for point in reversed(points[:-1]):
        (i, j), linking = point, NEVER
        before = _add(linked.get(point, NEVER), skipped.get(point, NEVER) + gap)
        for after, weight in links.get(point, ()):
            linking = _add(linking, rest := weight + after_link[after])
            if (chance := exp(min(0, before + rest - total))) > 0.501:
                found.append(Link(range(i, after[0]), range(j, after[1]), chance))
        skipping = _add(after_skip.get((i + 1, j), NEVER), after_skip.get((i, j + 1), NEVER)) + skip
        after_link[point] = _add(linking, skipping + gap)
        after_skip[point] = _add(linking + gap, skipping)
    return found[::-1]


def anchors_among(
    points: Iterable[Point], weigh: Callable[[int, int], float]
) -> dict[Point, float]:
    """Return the points whose evidence is strong, and leads their row and their column."""
    weights = {point: weigh(*point) for point in sorted(points)}
    lines = defaultdict(list)
    for point, weight in weights.items():
        for line in enumerate(point):
            lines[line].append(weight)
    second = {line: sorted([0.0, *found])[-2] for line, found in lines.items()}
    return {
        point: weight
        for point, weight in weights.items()
        if weight >= max(STRONG, *(second[line] + LEAD for line in enumerate(point)))
    }


def _add(first: float, second: float) -> float:
    """Return the log of the sum of two probabilities that are given as logs."""
    if first < second:
        first, second = second, first
    return first if first - second > 20 else first + log1p(exp(second - first))


def _corridor(end: Point, anchors: Iterable[Point]) -> list[range]:
    """Return the columns to search in each row. Their number is in proportion to the lengths."""
    lows, highs = [end[1]] * (end[0] + 1), [0] * (end[0] + 1)
    for (top, left), (bottom, right) in pairwise([(0, 0), *_longest_chain(anchors), end]):
        height = bottom - top
        slope = (right - left) / (height + 1)
        reach = WIDTH * max(1, slope) if height * (right - left) > AREA else 2 * end[1]
        for i in range(max(0, top - MARGIN), min(end[0], bottom + MARGIN) + 1):
            middle = left + slope * (i - top)
            lows[i] = min(lows[i], max(left, int(middle - reach)) - MARGIN)
            highs[i] = max(highs[i], min(right, int(middle + reach)) + MARGIN)
    return [range(max(0, a), min(end[1], b) + 1) for a, b in zip(lows, highs, strict=True)]


def _longest_chain(points: Iterable[Point]) -> Sequence[Point]:
    """Return the most points that rise in both coordinates. No two may share the first."""
    tails, before = list[Point](), dict[Point, Point | None]()
    for point in sorted(points):
        place = bisect_left(tails, point[1], key=lambda tail: tail[1])
        before[point] = tails[place - 1] if place else None
        tails[place : place + 1] = [point]
    chain = tails[-1:]
    while chain and (earlier := before[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
