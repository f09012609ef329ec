"""Putting pairs of tags around the words that a model translated without them, as Bergamot does."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zhuyi.text.masking.skeleton import OPEN, SLOT, Hidden, Skeleton, joined
from zhuyi.translation.alignment import WORD
from zhuyi.translation.resources.glossary import Term

# A word belongs inside a pair if over this share of its attention goes to the words in it.
SHARE = 0.5
BINDING = 1000  # the weight of a span, which must stay inside the pairs that it was in

# From the words of a source and of its translation, as texts and as lists, to [target, source].
Weigh = Callable[[str, str, list[str], list[str]], np.ndarray | None]


class _Pair(NamedTuple):
    opening: Hidden
    closing: Hidden
    start: int  # in the bare text
    end: int
    inner: list["_Pair"]


class _Words(NamedTuple):
    starts: list[int]
    ends: list[int]
    texts: list[str]
    spans: dict[int, int]  # for each word that is a span of the source, its origin


def without_pairs(sentence: Skeleton) -> tuple[Skeleton, list[_Pair]]:
    """The bare sentence, and the outermost of the pairs that were whole in it."""
    whole = _in_whole_pairs(sentence)
    inside, opened, removed = [list[_Pair]()], list[tuple[Hidden, int]](), 0
    for slot, hidden, goes in zip(
        SLOT.finditer(sentence.text), sentence.hidden, whole, strict=True
    ):
        if not goes:
            continue
        if hidden.slot == OPEN:
            opened.append((hidden, slot.start() - removed))
            inside.append([])
        else:
            (opening, start), inner = opened.pop(), inside.pop()
            inside[-1].append(_Pair(opening, hidden, start, slot.start() - removed, inner))
        removed += 1
    return sentence.unwrapped(whole), inside[0]


def _in_whole_pairs(sentence: Skeleton) -> list[bool]:
    halves = Counter(hidden.pair for hidden in sentence.hidden)
    return [hidden.pair is not None and halves[hidden.pair] == 2 for hidden in sentence.hidden]


def term_without_pairs(term: Term, sentence: Skeleton) -> Term:
    """Its place in the bare sentence."""
    moved = sum(_in_whole_pairs(sentence)[: len(SLOT.findall(sentence.text, 0, term.start))])
    return term._replace(start=term.start - moved, end=term.end - moved)


def with_pairs(sentence: Skeleton, output: Skeleton, weigh: Weigh) -> Skeleton | None:
    """`output` translates the bare sentence. None if some pair finds no words of its own."""
    bare, pairs = without_pairs(sentence)
    source, target = _words(bare), _words(output)
    weights = weigh(_readable(bare), _readable(output), source.texts, target.texts)
    if weights is None:
        return None
    weights = _shares(weights, source, target)
    force = np.array([BINDING if word in target.spans else 1 for word in range(len(weights))])
    insertions: list[tuple[int, Hidden]] = []

    def gains(pair: _Pair) -> np.ndarray:
        held = (np.array(source.starts) < pair.end) & (np.array(source.ends) > pair.start)
        return (
            force * (weights[:, held].sum(1) - SHARE) if held.any() else np.full(len(force), np.nan)
        )

    def place(siblings: list[_Pair], first: int, last: int) -> bool:
        """Among the target's words from `first` to before `last`. The surest chooses first."""
        free, ranges = np.zeros(len(force), bool), {}
        free[first:last] = True
        table = [*map(gains, siblings)]
        for n in sorted(range(len(siblings)), key=lambda n: -table[n].max()):
            if (run := _best_run(np.where(free, table[n], np.nan))) is None:
                return False
            ranges[run], free[slice(*run)] = siblings[n], False
        for (start, end), pair in sorted(ranges.items()):
            insertions.append((target.starts[start], pair.opening))
            if not place(pair.inner, start, end):
                return False
            insertions.append((target.ends[end - 1], pair.closing))
        return True

    if not place(pairs, 0, len(force)):
        return None
    cuts = [0, *(place for place, _ in insertions), len(output.text)]
    first, *rest = output.divided(output.text[a:b] for a, b in pairwise(cuts))
    parts = [first]
    for (_, half), after in zip(insertions, rest, strict=True):
        parts += [Skeleton(half.slot, [half]), after]
    placed = joined(parts)
    return placed if _surroundings(placed) == _surroundings(sentence) else None


def _surroundings(text: Skeleton) -> dict[int, list[int | None]]:
    """For each of the source's spans, the pairs that it lies in."""
    found, inside = {}, list[int | None]()
    for hidden, paired in zip(text.hidden, _in_whole_pairs(text), strict=True):
        if paired:
            inside = [*inside, hidden.pair] if hidden.slot == OPEN else inside[:-1]
        if hidden.origin is not None:
            found[hidden.origin] = inside
    return found


def _words(text: Skeleton) -> _Words:
    words, hidden = _Words([], [], [], {}), iter(text.hidden)
    for match in WORD.finditer(text.text):
        span = next(hidden) if SLOT.match(match[0]) else None
        if span and span.origin is not None:
            words.spans[len(words.texts)] = span.origin
        words.starts.append(match.start())
        words.ends.append(match.end())
        words.texts.append("".join(span.core.split()) if span else match[0])
    return words


def _readable(text: Skeleton) -> str:
    return text.filled(hidden.core for hidden in text.hidden)


def _shares(weights: np.ndarray, source: _Words, target: _Words) -> np.ndarray:
    """Each row sums to 1. A copied word counts for its original, and a span only for itself."""
    # Many words look at a noun, so a look at it says less than one at a word that few look at.
    weights = _normalized(_normalized(_normalized(weights, 1), 0), 1)
    same = np.equal.outer(np.array(target.texts, object), np.array(source.texts, object))
    weights = np.where(same, 4 * weights + 0.1, weights)
    columns = {origin: column for column, origin in source.spans.items()}
    for row, origin in target.spans.items():
        weights[row] = np.arange(len(source.texts)) == columns[origin]
    return _normalized(weights, 1)


def _normalized(weights: np.ndarray, axis: int) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis, keepdims=True), 1e-9)


def _best_run(gains: np.ndarray) -> tuple[int, int] | None:
    """The neighbours with the largest sum. A NaN may not be among them."""
    best, most, start, total = None, -np.inf, 0, 0.0
    for end, gain in enumerate(gains.tolist()):
        if not total > 0:  # or it is NaN
            start, total = end, 0.0
        total += gain
        if total > most:
            best, most = (start, end + 1), total
    return best
