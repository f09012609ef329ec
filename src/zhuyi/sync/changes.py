"""Some changes of a source need no model: a value that is copied, and a mended typing mistake."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache

from rapidfuzz.distance import OSA

from zhuyi.languages import UNSPACED, base_language
from zhuyi.text.coded import FILLED_IN, Kind
from zhuyi.text.markup import find_codes

MAX_TYPOS = 2  # in one text

_COPIED = Kind.CODE, Kind.NAME, Kind.ADDRESS, Kind.LINK, Kind.TAG, Kind.MARK, *FILLED_IN
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ADDRESS = re.compile(r"(?<=^\]\()[^\s()]+")
_WORD = re.compile(
    rf"{UNSPACED.pattern}|\d+(?:[.,]\d+)*|[^\W\d]+|[^\w\s.,;:!'’\"“”()，。、；：！-]"
)
_IGNORED = re.compile("[，。、；：！（）]")
# One letter makes these of other words, and turns the meaning round.
_TELLING = {"no", "not", "non", "nor", "now", "on", "off", "never", "ever", "none", "neither"}
_TELLING |= {"kein", "keine", "keinen", "keiner", "keinem", "keines", "nie", "must", "last"}
_PARTICLES = set("的地得")

Changes = Mapping[str, str]


def changed_values(old: str, new: str, languages: tuple[str, str]) -> Changes | None:
    """Map each number, address, code or placeholder to its new form, if nothing else changed."""
    (frame, before), (other, after) = _values(old), _values(new)
    changes = dict(zip(before, after, strict=False))
    if frame != other or [changes[value] for value in before] != after:
        return None
    changes = {was: now for was, now in changes.items() if was != now}
    for was, now in changes.items():
        # 1,500 is another amount in German. A version, which had its dots before, is not.
        is_regrouped = _NUMBER.fullmatch(now) and re.sub(r"\d", "", was) != re.sub(r"\d", "", now)
        if is_regrouped and _decimal_sign(languages[0]) != _decimal_sign(languages[1]):
            return None
    return changes


def with_values(translation: str, source: str, changes: Changes) -> str | None:
    """Return a translation with the new values, if it has each old one as often as its source."""
    if not changes:
        return translation
    forms = (
        rf"(?<![\d.,]){re.escape(value)}(?![.,]?\d)"
        if _NUMBER.fullmatch(value)
        else "(?<![A-Za-z0-9_])" * value[0].isalnum()
        + re.escape(value)
        + "(?![A-Za-z0-9_])" * value[-1].isalnum()
        for value in sorted(changes, key=len, reverse=True)
    )
    pattern, wanted = re.compile("|".join(forms)), Counter(_values(source)[1])
    if Counter(pattern.findall(translation)) != {value: wanted[value] for value in changes}:
        return None
    return pattern.sub(lambda found: changes[found[0]], translation)


def is_typo_fix(old: str, new: str) -> bool:
    """Tell whether two texts differ only in case, punctuation and a slip or two of the keys."""
    (frame, before), (other, after) = _values(old), _values(new)
    ours, theirs = (_WORD.findall(_IGNORED.sub(" ", text).casefold()) for text in (frame, other))
    if before != after:
        return False
    if "".join(ours) == "".join(theirs) or _undoubled(ours) == theirs:
        return True
    slips = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    return len(ours) == len(theirs) > 2 and len(slips) <= MAX_TYPOS and all(map(_is_slip, slips))


def _is_slip(words: tuple[str, str]) -> bool:
    old, new = words
    if {old, new} <= _PARTICLES or {old, new} == {"a", "an"}:
        return True
    if {old, new} & _TELLING or OSA.distance(old, new) > 1 or not (old + new).isalpha():
        return False
    # A letter more or less is a slip. Another letter in a short word makes `read` of `real`.
    is_swap, size = sorted(old) == sorted(new), max(len(old), len(new))
    return size >= (3 if is_swap else 6 if len(old) == len(new) else 4) and (
        is_swap or old[0] == new[0]
    )


def _undoubled(words: list[str]) -> list[str]:
    return [word for word, last in zip(words, ["", *words], strict=False) if word != last]


def _values(text: str) -> tuple[str, list[str]]:
    """Return a text with a zero byte for each of its values, and those."""
    frame, values = list[str](), list[str]()
    for piece in find_codes(text, in_place=True).pieces():
        if isinstance(piece, str):
            values += _NUMBER.findall(piece)
            frame.append(_NUMBER.sub("\0", piece))
        elif piece.kind not in _COPIED or piece.text in ("[", "!["):
            frame.append(piece.text)
        else:
            # A translation may have put /zh before a link's address.
            address = _ADDRESS.search(piece.text)
            values.append(address[0] if address else piece.text)
            frame.append(_ADDRESS.sub("\0", piece.text) if address else "\0")
    return "".join(frame), values


@cache
def _decimal_sign(language: str) -> str:
    from babel import localedata, numbers

    known = localedata.exists(base_language(language))
    return numbers.get_decimal_symbol(base_language(language)) if known else language
