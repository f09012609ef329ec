"""A translation is cut into parts of given proportions, where a reader would pause."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from zhuyi.languages import HAN, UNSPACED
from zhuyi.text.coded import CLOSE
from zhuyi.text.markup import find_codes

REACH = 0.4  # of an average part: how far a cut moves to fall after punctuation
NEARBY = 12  # cuts on each side that are weighed

_BETWEEN_WORDS = re.compile(r"(?<=[^-–—\s]) ++(?=[^\s.,;:!?])|(?<=[，。！？；：、])(?=[\w“（])")
_PAUSES = tuple(",.;:!?，。！？；：、…")
_CLINGING = "的地得了着过吗呢吧们"  # Chinese does not begin a line with these


def shared_out(text: str, weights: Sequence[float], keep_pairs: bool = False) -> list[str]:
    """Return parts that join to the text: one for each weight, unless it has too few words."""
    if len(weights) < 2:
        return [text]
    cuts, chosen, first = _cuts(text, keep_pairs), [0], 0
    total, penalty = sum(weights) or 1, REACH * len(text) / len(weights)
    for left, share in zip(range(len(weights) - 1, 0, -1), accumulate(weights), strict=False):
        if first == len(cuts):
            break
        goal, last = len(text) * share / total, max(first, len(cuts) - left)
        near = min(max(bisect_left(cuts, goal), first), last)
        costs = {
            i: abs(cuts[i] - goal) + (0 if text.endswith(_PAUSES, 0, cuts[i]) else penalty)
            for i in range(max(first, near - NEARBY), min(last, near + NEARBY) + 1)
        }
        first = min(costs, key=costs.__getitem__) + 1
        chosen.append(cuts[first - 1])
    return [text[start:end] for start, end in pairwise([*chosen, len(text)])]


def _cuts(text: str, keep_pairs: bool) -> list[int]:
    places = {match.start() for match in _BETWEEN_WORDS.finditer(text)}
    if UNSPACED.search(text):
        import rjieba

        ends = accumulate(map(len, rjieba.cut(text)))
        places |= {end for end in ends if _may_cut_chinese(text[end - 1 : end + 1])}
    free, reached = [True] * len(text), 0
    spans = find_codes(text, in_place=True).spans()
    closings = {code.pair: start for start, _, code in spans if code.marker == CLOSE}
    for start, end, code in spans:
        end = closings[code] + 1 if keep_pairs and code in closings else end
        for place in range(max(start + 1, reached), end):
            free[place] = False
        reached = max(reached, end)
    return sorted(place for place in places if free[place])


def _may_cut_chinese(sides: str) -> bool:
    in_script = any(HAN.match(side) or "\u3040" <= side <= "\u30ff" for side in sides)
    return len(sides) == 2 and in_script and sides.isalnum() and sides[1] not in _CLINGING
