"""These rules tell a path, flag, version or identifier from a word of the prose."""

import re

STAND_IN = re.compile("[XBE][1-9]")  # see masking/stand_ins.py

_NAME = re.compile(
    rf"""^(?:--?|[−+@~/.]) | [_\\=] | :: | -> | \(\)$ | [a-z]/$
    | ^[a-z]+[A-Z][A-Za-z0-9]          # camelCase
    | ^(?!(?:Ma?c|D[aeiu]|L[ae]|Van)[A-Z][a-z]+$)[A-Z]+[a-z0-9]+[A-Z][A-Za-z0-9]  # but no surname
    | ^[A-Z]{{3,}}[a-z]{{2}}
    | ^(?:Ctrl|Alt|Shift|Cmd|Meta|Option|CTRL|ALT|SHIFT)[-+]
    | (?:^|/)v\d | ^\d+\.[x\d]+\.x$ | ^\d+\.x$
    | [a-z]:[a-z0-9]
    | {STAND_IN.pattern}""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"[A-Za-z0-9]\.[A-Za-z]|[A-Za-z]\d+\.\d|\d\.\d+\.\d")
_DOTTED_PROSE = re.compile(
    r"""(?:[A-Za-z]{1,2}\.)+[A-Za-z](?:-[A-Za-z]+)*    # e.g, U.S, Ph.D
    | [a-z]{4,}\.[A-Z][a-z]* | (?:Mrs?|Ms|Dr|St)\.[A-Z][a-z]+    # a space is missing
    | \d{1,3}(?:\.\d{3})+ | \d\d?\.\d\d?\.(?:19|20)\d\d    # thousands and dates in German""",
    re.VERBOSE,
)
_SIGNED_VALUE = re.compile(r"[-−+]\d+(?:[.,]\d+){1,2}(?![.\w]*[_\d])")
_DECIMAL = re.compile(r"\d+\.\d\d?")
# A word that shares its first half with the one before: Import und -verwaltung.
_HALF_WORD = re.compile(r"(?:(?<=[*\"'])|(?<= und )|(?<=oder )|(?<=bzw\. ))-[A-Za-z]{4,}")
_COMPOUND = re.compile(r"(?:-(?:[A-Z][a-z]{2,}|based|specific|style|like|related|enabled))+$")
_PRODUCT = re.compile(r"(?:\b[A-Z][A-Za-z]+|version|release|版本) ?$")
_CURRENCY = re.compile(r"\b(?:USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|HKD|INR) ?$")
_UNIT = re.compile(
    r" ?(?:[%€$£°µμ]|(?:[a-z]{1,2}|[kKMGTm]?(?:i?B|Hz|Wh?|V|Pa|Ah)"
    r"|\w*illion\w*|percent|per|[a-z]\w*[^i]s)\b)"
)
_NO_UNIT = re.compile(r" (?:is|in|on|to|or|as|at|of|by|we|it|was|has)\b")


def name_end(text: str, start: int, end: int) -> int | None:
    """Return the end of the name that a word begins with, if any: .NET-based has .NET."""
    if _HALF_WORD.fullmatch(text, start, end):
        return None
    if text[start] != "-" and (compound := _COMPOUND.search(text, start, end)):
        end = compound.start()
    return end if _is_name(text, start, end) else None


def _is_name(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    if _SIGNED_VALUE.match(text, start):  # its separators differ between languages, unlike -1's
        return False
    if _NAME.search(word):
        return True
    if _DECIMAL.fullmatch(word):  # Python 3.1 is a version, and a translation must not make it 3,1
        amount = _UNIT.match(text, end) and not _NO_UNIT.match(text, end)
        before = text[max(0, start - 30) : start]
        is_price = _CURRENCY.search(before) or _CURRENCY.search(text[end : end + 4])
        return bool(_PRODUCT.search(before)) and not amount and not is_price
    return bool(_DOTTED.search(word)) and not _DOTTED_PROSE.fullmatch(word)
