"""A pair is two strings, so the inline codes of TMX and XLIFF are written out in it.

A code keeps the markup that it stands for if `find_codes` knows that, as with `<b>` or `%s`. Any
other is numbered: `<g1>` and `</g1>` for a pair, `{x1}` for a word, and else `<x1/>`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from zhuyi.corpus.pairs import CONTROL, Pair, Sides
from zhuyi.documents.xliff.inline import NATIVE, NOT_TEXT, Markup
from zhuyi.text.coded import CLOSE, FILLED_IN, OPEN, WORD, Code, CodedText, Kind
from zhuyi.text.markup import find_codes

_LINE_BREAK = re.compile(r"<br\b|\blb\b|\\n|\\line|\\par\b|\btab\b", re.IGNORECASE)

Name = tuple[str, bool, int]  # what a code is known by, whether it has a partner, and its turn


def pair_of(
    source: CodedText | str, target: CodedText | str, file: str, line: int, skip: str | None = None
) -> Pair:
    """Return the pair of two texts. It keeps the codes that both have, and loses the others."""
    pair = Pair(plain_text(source), plain_text(target), file, line, skip)
    if not skip and NOT_TEXT in pair.source + pair.target:
        return pair._replace(skip=CONTROL)
    if skip or isinstance(source, str) or isinstance(target, str) or not source.codes:
        return pair
    ours, theirs = _names(source), _names(target)
    shared = {name: codes for name, codes in ours.items() if name in theirs}
    if not (shared and pair.source.strip() and pair.target.strip()):
        return pair
    written = dict[Code, str]()
    for number, codes in enumerate(shared.values(), 1):
        written.update(zip(codes, _written(codes, number), strict=True))
    twins = {t: s for name in shared for t, s in zip(theirs[name], ours[name], strict=True)}

    def sides(forms: dict[Code, str]) -> Sides:
        first, second = (
            side.filled(forms.get(twins.get(code, code)) or _plain(code) for code in side.codes)
            for side in (source, target)
        )
        return first, second

    neutral = neutral_forms(code for code in source.codes if code in written)
    return Pair(*sides(written), file, line, None, pair[:2], sides(neutral))


def neutral_forms(codes: Iterable[Code]) -> dict[Code, str]:
    """Return a form for each code that is the same in every format: its marker and its place."""
    return {
        code: (code.marker if code.marker in (OPEN, CLOSE) else WORD) + chr(0xF0000 + i % 0x10000)
        for i, code in enumerate(codes)
    }


def plain_text(text: CodedText | str) -> str:
    """Return a text without its codes. One that breaks the line leaves a blank."""
    return text if isinstance(text, str) else text.filled(map(_plain, text.codes))


def _plain(code: Code) -> str:
    if not isinstance(code.data, Markup):
        return code.data  # a line break in the prose
    element = code.data.element
    if element.name not in NATIVE:
        return "" if code.pair else element.text()
    described = " ".join([element.text(), *element.attributes.values()])
    return " " if element.name == "cp" or _LINE_BREAK.search(described) else ""


def _native(code: Code) -> str:
    """Return the markup of the original document that a code stands for, if the file gives it."""
    element = code.data.element
    return (element.name in NATIVE and element.text()) or element.attributes.get("equiv-text", "")


def _names(text: CodedText) -> dict[Name, list[Code]]:
    """Return each lone code or pair of codes, by a name that is the same on the other side."""
    groups, names, turns = dict[Code, list[Code]](), {}, Counter[tuple[str, bool]]()
    for code in text.codes:
        groups.setdefault(code.pair or code, []).append(code)
    for code, group in groups.items():
        label = "\n"
        if isinstance(code.data, Markup):
            get = code.data.element.attributes.get
            label = get("x") or get("id") or get("mid") or _native(code) or get("i", "")
        turns[name := (label, bool(code.pair))] += 1
        names[*name, turns[name]] = group
    return names


def _written(codes: list[Code], number: int) -> tuple[str, ...]:
    if not isinstance(codes[0].data, Markup):
        return (codes[0].data,)
    if is_known(native := tuple(map(_native, codes))):
        return native
    if codes[0].pair:
        return f"<g{number}>", f"</g{number}>"
    return (f"{{x{number}}}" if codes[0].kind in FILLED_IN else f"<x{number}/>",)


@lru_cache(4096)
def is_known(markup: tuple[str, ...]) -> bool:
    """Tell whether this markup is found again in prose, as one code or as one pair."""
    found = find_codes(" word ".join(["A", *markup, "here"])).codes
    kinds = (Kind.TAG,) if markup[1:] else (Kind.MARK, *FILLED_IN)
    return markup == tuple(code.text for code in found) and found[0].kind in kinds
