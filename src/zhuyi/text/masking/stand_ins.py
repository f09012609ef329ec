"""A model reads and writes a stand-in for each code, in training and in translating.

X1 stands in for a single code. B1 and E1 stand for the beginning and the end of a pair, such as a
link. Each sentence counts from 1.
"""

import re
from collections import Counter
from collections.abc import Mapping

from zhuyi.languages import UNSPACED
from zhuyi.text.coded import CLOSE, MARKER, OPEN, Code, CodedText, Kind
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.sentences import normalize

MOST = 9  # of single codes, and of pairs, in a sentence
STAND_INS = [f"{letter}{number}" for letter in "XBE" for number in range(1, MOST + 1)]
ORDERED = Kind.POSITIONAL, Kind.MARK

Names = Mapping[str, Code]  # by stand-in, in the source's order

_AFTER_WORD = re.compile(rf"{STAND_IN.pattern}(?<=[^\W_]..)")
_BEFORE_WORD = re.compile(rf"{STAND_IN.pattern}(?=[^\W_])")


def can_name(text: str) -> bool:
    """Tell whether there are stand-ins enough for the markers in a text."""
    markers, depth, pairs = MARKER.findall(text), 0, 0
    for marker in markers:
        if marker == OPEN:
            depth += 1
        elif marker == CLOSE and depth:
            depth, pairs = depth - 1, pairs + 1
    return pairs <= MOST and len(markers) - 2 * pairs <= MOST


def name_codes(sentence: CodedText) -> Names:
    """Give each code a stand-in. A half whose partner is in another sentence counts as single."""
    if not sentence.codes:
        return {}
    halves = Counter([code.pair for code in sentence.codes])
    names, pairs, singles = dict[str, Code](), dict[Code, int](), 0
    for code in sentence.codes:
        if code.pair is not None and halves[code.pair] == 2:
            number = pairs.setdefault(code.pair, len(pairs) + 1)
            names[f"{'B' if code.marker == OPEN else 'E'}{number}"] = code
        else:
            singles += 1
            names[f"X{singles}"] = code
    return names


def mask(sentence: CodedText, names: list[str]) -> str:
    """Return the sentence with these stand-ins for its codes, in order."""
    return spaced(sentence.filled(names)) if names else normalize(sentence.text)


def spaced(text: str) -> str:
    """Put a space between each stand-in and a letter or digit, except in Chinese."""
    text = normalize(_BEFORE_WORD.sub(r"\g<0> ", _AFTER_WORD.sub(r" \g<0>", text)))
    if text.isascii():
        return text
    wide, name = UNSPACED.pattern, STAND_IN.pattern
    return re.sub(rf" (?:(?<=(?:{wide}) )(?={name})|(?<={name} )(?={wide}))", "", text)


def unmask(output: str, names: Names) -> CodedText:
    """Return a model's output with its stand-ins as codes. One that names none is left out."""
    output = MARKER.sub("", output)
    if not names:
        return CodedText(output)
    codes = [names[name] for name in STAND_IN.findall(output) if name in names]
    return CodedText(
        STAND_IN.sub(lambda m: names[m[0]].marker if m[0] in names else "", output), codes
    )


def carried(source: str, output: str, names: Names) -> bool:
    """Tell whether `output` has each stand-in of `source` once, in an order that works."""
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
    """Map each stand-in to those that must come before it."""
    earlier: dict[str, list[str]] = {name: [] for name in names}
    for name, parent in _parents([*names]).items():
        if parent:
            earlier[name].append(parent)
            earlier[f"E{parent[1:]}"].append(name)
    last: dict[Kind | None, str] = {}
    for name, code in names.items():
        if name[0] == "E":
            earlier[name].append(f"B{name[1:]}")
        elif name[0] == "X" and (code.kind in ORDERED or code.marker in (OPEN, CLOSE)):
            kind = code.kind if code.kind in ORDERED else None
            if kind in last:
                earlier[name].append(last[kind])
            last[kind] = name
    return earlier


def _parents(order: list[str]) -> dict[str, str]:
    """Map each stand-in to the beginning of the pair that it lies in, or to ""."""
    parents, inside = {}, [""]
    for name in order:
        if name[0] == "E" and len(inside) > 1:
            inside.pop()
        parents[name] = inside[-1]
        if name[0] == "B":
            inside.append(name)
    return parents


def _empty_pairs(text: str) -> set[str]:
    """Return the numbers of the pairs that hold no word."""
    return set(re.findall(r"B([1-9])\W*E\1", text))
