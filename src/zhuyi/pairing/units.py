"""The text units of a document are paired with those of its translation."""

import re
from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from zhuyi.documents.document import TextUnit
from zhuyi.pairing.clues import clues_of
from zhuyi.pairing.evidence import Evidence
from zhuyi.pairing.lattice import LEAD, STRONG, Steps, anchors_among, likely_links
from zhuyi.pairing.lexicon import Lexicon

STEPS = Steps({(1, 1): 0.0}, gap=-1.3, skip=-0.7)
SAME_KIND, OTHER_KIND = 0.5, -2.0  # the evidence of the outline; the second for each name
BESIDE = 1.5  # evidence that pairs the neighbours of two units that moved


class UnitPair(NamedTuple):
    source: TextUnit
    target: TextUnit
    chance: float  # that they belong together, from 0.5 to 1
    moved: bool = False  # the target is out of the order that the other pairs keep


class UnitPairing(NamedTuple):
    """A pairing has each unit of two documents exactly once, in a pair or alone.

    Pairs are in the source's order. A pair's target may be out of date, or a copy of its source.
    """

    pairs: list[UnitPair]
    source_only: list[TextUnit]
    target_only: list[TextUnit]


def pair_units(
    sources: Sequence[TextUnit],
    targets: Sequence[TextUnit],
    keyed: bool = False,
    lexicon: Lexicon = Lexicon(),  # noqa: B008
) -> UnitPairing:
    """Return which units go together. One that could as well go with another is left alone.

    Args:
        keyed: the keys are names, as `Format.keyed` says, and they alone decide.
        lexicon: from `learn_lexicon`. It tells a translation from a stranger of the same length.
    """
    if keyed:
        places = {unit.key: j for j, unit in enumerate(targets)}
        found = {i: (places[u.key], 1.0, False) for i, u in enumerate(sources) if u.key in places}
    else:
        found = _by_content(sources, targets, lexicon)
    taken = {j for j, _, _ in found.values()}
    return UnitPairing(
        [UnitPair(sources[i], targets[j], *rest) for i, (j, *rest) in sorted(found.items())],  # type: ignore[arg-type]
        [unit for i, unit in enumerate(sources) if i not in found],
        [unit for j, unit in enumerate(targets) if j not in taken],
    )


def _by_content(
    sources: Sequence[TextUnit], targets: Sequence[TextUnit], lexicon: Lexicon
) -> dict[int, tuple[int, float, bool]]:
    """Map each paired source's place to its target's, with the chance and whether it moved."""
    clues = [[clues_of(unit.source) for unit in side] for side in (sources, targets)]
    kinds = [[*map(_kind, side)] for side in (sources, targets)]
    evidence = Evidence(clues[0], clues[1], lexicon)

    def weigh(i: int, j: int) -> float:
        differing = len(kinds[0][i] ^ kinds[1][j])
        outline = OTHER_KIND * min(differing, 2) if differing else SAME_KIND
        return outline + evidence.weigh(range(i, i + 1), range(j, j + 1))

    anchors = anchors_among(evidence.sharing_rare_clues(), weigh)
    end = len(sources), len(targets)
    links = likely_links(end, lambda rows, columns: weigh(rows[0], columns[0]), STEPS, anchors)
    found = {link.sources[0]: (link.targets[0], link.chance, False) for link in links}
    owners = {j: i for i, (j, _, _) in found.items()}

    def move(i: int, j: int, odds: float) -> None:
        """Pair two units, and part each from any partner that it had."""
        if i in found:
            del owners[found[i][0]]
        found.pop(owners.get(j, -1), None)
        found[i], owners[j] = (j, 1 / (1 + exp(-odds)), True), i

    moved = []
    for (i, j), weight in anchors.items():
        rivals = [(i, found[i][0])] if i in found else []
        rivals += [(owners[j], j)] if j in owners else []
        if all(weigh(*rival) + STRONG < weight for rival in rivals):
            move(i, j, weight - LEAD)
            moved.append((i, j))
    for i, j in moved:  # a section moves as a whole, so the list grows while it is read
        for a, b in (i - 1, j - 1), (i + 1, j + 1):
            is_free = 0 <= a < end[0] and 0 <= b < end[1] and a not in found and b not in owners
            if is_free and (weight := weigh(a, b)) > BESIDE:
                move(a, b, weight)
                moved.append((a, b))
    return found


def _kind(unit: TextUnit) -> frozenset[str]:
    """Return the names in a unit's key, without their places: `List` and `Item`."""
    return frozenset(re.findall(r"[^\W\d]\w*", unit.key))
