"""A source's codes are found in a translation that a person or an untaught model wrote out."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable

from zhuyi.text.coded import CLOSE, OPEN, WORD, Code, CodedText, Kind, Piece, format_codes
from zhuyi.text.masking.stand_ins import Names


def match_codes(names: Names, target: CodedText) -> tuple[CodedText, list[str]]:
    """Return the target with only codes that the source has, and the stand-in for each.

    Markup that the source lacks is taken off. Translators add backticks and emphasis, and a model
    that learned from them would too.
    """
    found = _matched(names, target)
    target = target.unwrapped([place not in found for place in range(len(target.codes))])
    order = [found[place] for place in sorted(found)]
    missing = [name for name in names if name[0] == "X" and name not in order]
    # What is code in the source may be a plain word in the target.
    for name in sorted(missing, key=lambda name: -len(names[name].visible)):
        visible = names[name].visible
        if visible.strip() and (start := _find_word(target.text, visible)) is not None:
            head, tail = target.divided([target.text[:start], target.text[start + len(visible) :]])
            order.insert(len(head.codes), name)
            text = head.text + names[name].marker + tail.text
            target = CodedText(text, [*head.codes, names[name], *tail.codes])
    return target, order


def with_format_codes(source: CodedText, translation: CodedText) -> CodedText:
    """Return the translation with each of the source's format codes that it has only as text.

    A translation memory stores its entries written out, so what it gives has them so.
    """
    present, missing = set(format_codes(translation)), defaultdict[str, list[Code]](list)
    for code in reversed(format_codes(source)):
        if code not in present:
            missing[code.text].append(code)
    if not missing:
        return translation
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(missing, key=len)[::-1]))})")
    closings = {c.pair: c for codes in missing.values() for c in codes if c.marker == CLOSE}

    def next_code(text: str) -> Code:
        code = missing[text].pop()
        # Pairs may have changed places, and many end alike: the next such end is this pair's.
        if (closing := closings.get(code)) and closing in missing[closing.text]:
            missing[closing.text].remove(closing)
            missing[closing.text].append(closing)
        return code

    pieces = list[Piece]()
    for piece in translation.pieces():
        if isinstance(piece, Code):
            pieces.append(piece)
        else:
            pieces += [next_code(p) if missing.get(p) else p for p in pattern.split(piece)]
    return CodedText.of(pieces, source.syntax)


def _find_word(text: str, word: str) -> int | None:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        end = start + len(word)
        edges = text[max(0, start - 1) : start] + word[0], word[-1] + text[end : end + 1]
        if not any(re.fullmatch("[A-Za-z0-9]{2}", edge) for edge in edges):
            return start
    return None


def _matched(names: Names, target: CodedText) -> dict[int, str]:
    """Map the place of each of the target's codes to its stand-in, if it has one."""
    codes, found = target.codes, dict[int, str]()
    closings = {each.pair: place for place, each in enumerate(codes) if each.marker == CLOSE}

    def match(letter: str, key: Callable[[Code, Code], Hashable], exact: bool) -> None:
        """Match codes with equal keys in order: if not `exact`, only where the counts agree."""
        if len(found) == min(len(names), len(codes)):
            return
        wanted, offered = defaultdict(list), defaultdict(list)
        for name, code in names.items():
            if name[0] == letter and name not in found.values():
                wanted[key(code, names[f"E{name[1:]}"] if letter == "B" else code)].append(name)
        for place, code in enumerate(codes):
            paired = code.marker == OPEN and code.pair in closings
            if place not in found and code.marker != CLOSE and paired == (letter == "B"):
                offered[key(code, codes[closings[code.pair]] if paired else code)].append(place)
        for value, group in wanted.items():
            if value is not None and (exact or len(group) == len(offered[value])):
                for name, place in zip(group, offered[value], strict=False):
                    found[place] = name
                    if letter == "B":
                        found[closings[codes[place].pair]] = f"E{name[1:]}"

    if names and codes:
        match("X", lambda code, _: code.visible, exact=True)
        match("X", lambda code, _: code.visible.removesuffix("s"), exact=True)  # two StatefulSets
        match("B", lambda opening, closing: (opening.text, closing.text), exact=False)
        # A translated page links to translated pages.
        match("B", lambda opening, _: opening.kind, exact=False)
        match("X", _address, exact=False)
    return found


def _address(code: Code, _: Code) -> Kind | None:
    return code.kind if code.kind is Kind.ADDRESS and code.marker == WORD else None
