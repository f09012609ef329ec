"""Pairs of tags are put around the words that a model translated without them, as in Bergamot."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zhuyi.text.coded import MARKER, OPEN, Code, CodedText, joined
from zhuyi.translation.alignment import WORD
from zhuyi.translation.resources.glossary import Term

# A word belongs inside a pair if over this share of its attention goes to the words in it.
SHARE = 0.5
BINDING = 1000  # the weight of a single code, which must stay inside the pairs that it was in

# From the words of a source and of its translation, as texts and as lists, to [target, source].
Weigh = Callable[[str, str, list[str], list[str]], np.ndarray | None]


class _Pair(NamedTuple):
    opening: Code
    closing: Code
    start: int  # in the bare text
    end: int
    inner: list["_Pair"]


class _Words(NamedTuple):
    starts: list[int]
    ends: list[int]
    texts: list[str]
    codes: dict[int, Code]  # by place, the words that are codes of the source


def without_pairs(sentence: CodedText) -> tuple[CodedText, list[_Pair]]:
    """Return the bare sentence, and the outermost of the pairs that were whole in it."""
    whole = _in_whole_pairs(sentence)
    inside, opened, removed = [list[_Pair]()], list[tuple[Code, int]](), 0
    for marker, code, goes in zip(
        MARKER.finditer(sentence.text), sentence.codes, whole, strict=True
    ):
        if not goes:
            continue
        if code.marker == OPEN:
            opened.append((code, marker.start() - removed))
            inside.append([])
        else:
            (opening, start), inner = opened.pop(), inside.pop()
            inside[-1].append(_Pair(opening, code, start, marker.start() - removed, inner))
        removed += 1
    return sentence.unwrapped(whole), inside[0]


def _in_whole_pairs(sentence: CodedText) -> list[bool]:
    halves = Counter(code.pair for code in sentence.codes)
    return [code.pair is not None and halves[code.pair] == 2 for code in sentence.codes]


def term_without_pairs(term: Term, sentence: CodedText) -> Term:
    """Return the term with its place in the bare sentence."""
    moved = sum(_in_whole_pairs(sentence)[: len(MARKER.findall(sentence.text, 0, term.start))])
    return term._replace(start=term.start - moved, end=term.end - moved)


def with_pairs(sentence: CodedText, output: CodedText, weigh: Weigh) -> CodedText | None:
    """Put the sentence's pairs into its bare translation, or return None if one finds no words."""
    bare, pairs = without_pairs(sentence)
    source, target = _words(bare, sentence), _words(output, sentence)
    weights = weigh(_readable(bare), _readable(output), source.texts, target.texts)
    if weights is None:
        return None
    weights = _shares(weights, source, target)
    force = np.array([BINDING if word in target.codes else 1 for word in range(len(weights))])
    insertions: list[tuple[int, Code]] = []

    def gains(pair: _Pair) -> np.ndarray:
        held = (np.array(source.starts) < pair.end) & (np.array(source.ends) > pair.start)
        return (
            force * (weights[:, held].sum(1) - SHARE) if held.any() else np.full(len(force), np.nan)
        )

    def place(siblings: list[_Pair], first: int, last: int) -> bool:
        """Place pairs among the target's words `[first:last]`. The surest chooses first."""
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
        parts += [CodedText(half.marker, [half]), after]
    placed = joined(parts)
    return placed if _surroundings(sentence).items() <= _surroundings(placed).items() else None


def _surroundings(text: CodedText) -> dict[Code, list[Code]]:
    """Map each code to the opening halves of the pairs that it lies in."""
    found, inside = {}, list[Code]()
    for code, paired in zip(text.codes, _in_whole_pairs(text), strict=True):
        if paired:
            inside = [*inside, code] if code.marker == OPEN else inside[:-1]
        found[code] = inside
    return found


def _words(text: CodedText, source: CodedText) -> _Words:
    words, codes = _Words([], [], [], {}), iter(text.codes)
    for match in WORD.finditer(text.text):
        code = next(codes) if MARKER.match(match[0]) else None
        if code and code in source.codes:
            words.codes[len(words.texts)] = code
        words.starts.append(match.start())
        words.ends.append(match.end())
        words.texts.append("".join(code.visible.split()) if code else match[0])
    return words


def _readable(text: CodedText) -> str:
    return text.filled(code.visible for code in text.codes)


def _shares(weights: np.ndarray, source: _Words, target: _Words) -> np.ndarray:
    """Scale each row to sum to 1. A copied word counts for its original, and a code for itself."""
    # Many words look at a noun, so a look at it says less than one at a word that few look at.
    weights = _normalized(_normalized(_normalized(weights, 1), 0), 1)
    same = np.equal.outer(np.array(target.texts, object), np.array(source.texts, object))
    weights = np.where(same, 4 * weights + 0.1, weights)
    columns = {code: column for column, code in source.codes.items()}
    for row, code in target.codes.items():
        weights[row] = np.arange(len(source.texts)) == columns[code]
    return _normalized(weights, 1)


def _normalized(weights: np.ndarray, axis: int) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis, keepdims=True), 1e-9)


def _best_run(gains: np.ndarray) -> tuple[int, int] | None:
    """Return the range of neighbouring gains that has the largest sum and no NaN."""
    best, most, start, total = None, -np.inf, 0, 0.0
    for end, gain in enumerate(gains.tolist()):
        if not total > 0:  # or it is NaN
            start, total = end, 0.0
        total += gain
        if total > most:
            best, most = (start, end + 1), total
    return best
