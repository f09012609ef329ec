"""OpenCC converts between Simplified and Traditional Chinese."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from zhuyi.languages import match_language, same_language

SIMPLIFIED, TRADITIONAL = "zh-Hans", "zh-Hant"
# OpenCC's conversions from Simplified and to it. Taiwan's change words too: 软件 is 軟體.
_BY_REGION = {"tw": ("s2twp", "tw2sp"), "hk": ("s2hk", "hk2s"), "mo": ("s2hk", "hk2s")}
_CHARACTERS_ONLY = "s2tw", "tw2s"


class Conversion(NamedTuple):
    known: str  # the model's code for its Chinese
    to_model: Callable[[str], str]
    from_model: Callable[[str], str]


def conversion(requested: str | None, known: Iterable[str]) -> Conversion | None:
    """Return a conversion if the model knows `requested` Chinese only in the other script."""
    known = list(known)
    if not isinstance(requested, str) or match_language(requested, known):
        return None
    if same_language(requested, TRADITIONAL) and (found := match_language(SIMPLIFIED, known)):
        to_traditional, to_simplified = _converters(requested)
        return Conversion(found, to_simplified, to_traditional)
    if same_language(requested, SIMPLIFIED) and (found := match_language(TRADITIONAL, known)):
        return Conversion(found, *_converters(found))
    return None


def _converters(traditional: str) -> list[Callable[[str], str]]:
    tags = re.split("[-_.]", traditional.lower())
    names = next((_BY_REGION[tag] for tag in tags if tag in _BY_REGION), _CHARACTERS_ONLY)
    return [*map(_converter, names)]


def _converter(name: str) -> Callable[[str], str]:
    convert = _by_words if name in ("s2hk", "s2tw") else _converted
    # OpenCC would stop at a NUL.
    return lambda text: "\0".join(convert(name, part) for part in text.split("\0"))


def _converted(name: str, text: str) -> str:
    return str(_opencc(name).convert(text))


def _by_words(name: str, text: str) -> str:
    """Convert a text, but by no phrase that cuts a word: 十个人参加 has 参加, and not 人参."""
    whole = _converted(name, text)
    if len(whole) != len(text) or whole == _converted(name, " ".join(text))[::2]:
        return whole  # no phrase made a difference
    import rjieba  # it takes half a second to load its dictionary

    return "".join(
        _converted(name, word) if len(word) > 1 else whole[start:end]
        for word, start, end in rjieba.tokenize(text)
    )


@cache
def _opencc(name: str) -> Any:
    from opencc import OpenCC

    return OpenCC(name)
