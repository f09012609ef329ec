"""Chinese in either script is Chinese. This module tells them apart, and OpenCC converts."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from zhuyi.languages import HAN, KANA, base_language, match_language, same_language

SIMPLIFIED, TRADITIONAL = "zh-Hans", "zh-Hant"
# OpenCC's conversions from Simplified and to it. Taiwan's change words too: 软件 is 軟體.
_BY_REGION = {"tw": ("s2twp", "tw2sp"), "hk": ("s2hk", "hk2s"), "mo": ("s2hk", "hk2s")}
_CHARACTERS_ONLY = "s2tw", "tw2s"
# These show Traditional text, though OpenCC or GB 2312 takes them for Simplified too: a few
# characters, and Taiwan's words for server, mouse, hard disk and so on.
_SIGNS = re.compile("[後於妳牠]|伺服器|滑鼠|[硬光磁]碟|介面|字串|函式|(?<![方工过])程式(?!化)")
# OpenCC's conversion for Taiwan leaves these: quotation marks, pronouns and Hong Kong's variants.
_LEFT_OVER = str.maketrans("「」『』妳牠衞敍枱粧", "“”‘’你它卫叙台妆")
_COMMONEST = "们这个说时为会来对学", "們這個說時為會來對學"  # of the characters that differ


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


def reader(requested: str, known: str, has_piece: Callable[[str], bool]) -> Callable[[str], str]:
    """Return the function that puts Chinese of either script into the model's, which is `known`.

    A text's own characters decide. Only if they could be of either script does `requested`.
    """
    named_other = conversion(requested, [known]) is not None
    if _names_traditional(known):
        convert, is_own, is_other = _converters(known)[0], is_traditional, _is_simplified
    else:
        simplified, traditional = (sum(map(has_piece, common)) for common in _COMMONEST)
        if traditional > simplified and not named_other:
            return str  # it learned from Traditional text under the name zh
        convert, is_own, is_other = _simplifier(requested), _is_simplified, is_traditional
    if named_other:
        return lambda text: text if is_own(text) else convert(text)
    return lambda text: convert(text) if is_other(text) else text


def respelled(text: str, code: str) -> str:
    """Return Chinese as a glossary for `code` spells it: 伺服器 is 服务器, or 服務器 in zh-Hant."""
    if base_language(code) != "zh" or KANA.search(text):
        return text
    simplified = _simplifier(code)(text) if is_traditional(text) else text
    return _converters(code)[0](simplified) if _names_traditional(code) else simplified


def _names_traditional(code: str) -> bool:
    return code != "zh" and same_language(code, TRADITIONAL)  # plain zh starts without Babel


def _simplifier(code: str) -> Callable[[str], str]:
    """Return a conversion to Simplified, which knows Taiwan's words unless `code` is elsewhere."""
    convert = _converters(code, otherwise=_BY_REGION["tw"])[1]
    return lambda text: convert(text).translate(_LEFT_OVER)


def is_traditional(text: str) -> bool:
    """Return whether a text has more signs of Traditional Chinese than of Simplified."""
    han = "".join(HAN.findall(text))
    signs = len(_SIGNS.findall(text))
    if not signs and _fits(han, "gb2312"):  # so Simplified text does not load OpenCC
        return False
    return signs + sum(map(_leaning, han)) > 0


def _is_simplified(text: str) -> bool:
    """Return whether a text has more signs of Simplified Chinese. 你好 is in neither script."""
    return len(_SIGNS.findall(text)) + sum(map(_leaning, HAN.findall(text))) < 0


@cache
def _leaning(character: str) -> int:
    """Return 1 for a character that only Traditional text has, -1 for Simplified, or else 0."""
    if not _fits(character, "gb2312"):
        return int(_converter("hk2s")(character) != character)
    return -int(not _fits(character, "big5") and _converter("s2hk")(character) != character)


def _fits(han: str, encoding: str) -> bool:
    return len(han.encode(encoding, "ignore")) == 2 * len(han)


def _converters(
    traditional: str, otherwise: tuple[str, str] = _CHARACTERS_ONLY
) -> list[Callable[[str], str]]:
    tags = re.split("[-_.]", traditional.lower())
    names = next((_BY_REGION[tag] for tag in tags if tag in _BY_REGION), otherwise)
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
