"""A sentence as a model sees it, in training and in translating.

X1 stands in for a span. B1 and E1 stand for the beginning and the end of a pair, such as a link.
Each sentence counts from 1.
"""

import re
from collections import Counter
from collections.abc import Mapping

from zhuyi.languages import UNSPACED
from zhuyi.text.marked import Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.skeleton import CLOSE, OPEN, SLOT, Hidden, Skeleton
from zhuyi.text.sentences import normalize

MOST = 9  # of spans, and of pairs, in a sentence
STAND_INS = [f"{letter}{number}" for letter in "XBE" for number in range(1, MOST + 1)]
ORDERED = Kind.POSITIONAL, Kind.MARK

Names = Mapping[str, Hidden]  # by stand-in, in the source's order


def can_name(text: str) -> bool:
    """Whether there are stand-ins enough for a skeleton's text."""
    slots, depth, pairs = SLOT.findall(text), 0, 0
    for slot in slots:
        if slot == OPEN:
            depth += 1
        elif slot == CLOSE and depth:
            depth, pairs = depth - 1, pairs + 1
    return pairs <= MOST and len(slots) - 2 * pairs <= MOST


def name_spans(sentence: Skeleton) -> Names:
    """A half whose partner is in another sentence counts as a span of its own."""
    halves = Counter(hidden.pair for hidden in sentence.hidden)
    names, pairs, singles = dict[str, Hidden](), dict[int, int](), 0
    for hidden in sentence.hidden:
        if hidden.pair is not None and halves[hidden.pair] == 2:
            number = pairs.setdefault(hidden.pair, len(pairs) + 1)
            names[f"{'B' if hidden.slot == OPEN else 'E'}{number}"] = hidden
        else:
            singles += 1
            names[f"X{singles}"] = hidden
    return names


def mask(sentence: Skeleton, names: list[str]) -> str:
    """`names` are for its slots, in order."""
    return spaced(sentence.filled(names)) if names else normalize(sentence.text)


def spaced(text: str) -> str:
    """A stand-in has a space between it and a letter or digit, except in Chinese."""
    text = re.sub(
        rf"(?<=[^\W_])(?={STAND_IN.pattern})|(?<={STAND_IN.pattern})(?=[^\W_])", " ", text
    )
    wide = UNSPACED.pattern
    beside = rf"(?<={wide}) (?={STAND_IN.pattern})|(?<={STAND_IN.pattern}) (?={wide})"
    return re.sub(beside, "", normalize(text))


def unmask(output: str, names: Names) -> Skeleton:
    """A stand-in that has no span is left out."""
    output = SLOT.sub("", output)
    if not names:
        return Skeleton(output)
    hidden = [names[name] for name in STAND_IN.findall(output) if name in names]
    return Skeleton(
        STAND_IN.sub(lambda m: names[m[0]].slot if m[0] in names else "", output), hidden
    )


def carried(source: str, output: str, names: Names) -> bool:
    """Whether `output` has each stand-in of `source` once, in an order that works."""
    found = STAND_IN.findall(output)
    if sorted(found) != sorted(STAND_IN.findall(source)):
        return False
    if not names:
        return True
    places = {name: place for place, name in enumerate(found)}
    return (
        all(places[a] < places[b] for b, earlier in precedence(names).items() for a in earlier)
        and _parents(found) == _parents([*names])
        and _empty_pairs(output) == _empty_pairs(source)
    )


def precedence(names: Names) -> dict[str, list[str]]:
    """For each stand-in, those that must come before it."""
    earlier: dict[str, list[str]] = {name: [] for name in names}
    for name, parent in _parents([*names]).items():
        if parent:
            earlier[name].append(parent)
            earlier[f"E{parent[1:]}"].append(name)
    last: dict[Kind | None, str] = {}
    for name, hidden in names.items():
        if name[0] == "E":
            earlier[name].append(f"B{name[1:]}")
        elif name[0] == "X" and (hidden.kind in ORDERED or hidden.slot in (OPEN, CLOSE)):
            kind = hidden.kind if hidden.kind in ORDERED else None
            if kind in last:
                earlier[name].append(last[kind])
            last[kind] = name
    return earlier


def _parents(order: list[str]) -> dict[str, str]:
    """For each stand-in, the beginning of the pair that it lies in, or nothing."""
    parents, inside = {}, [""]
    for name in order:
        if name[0] == "E" and len(inside) > 1:
            inside.pop()
        parents[name] = inside[-1]
        if name[0] == "B":
            inside.append(name)
    return parents


def _empty_pairs(text: str) -> set[str]:
    """Those around no word."""
    return set(re.findall(r"B([1-9])\W*E\1", text))
