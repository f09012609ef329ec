"""A translation gets the punctuation that its source and its language call for."""

import re

from zhuyi.languages import HAN
from zhuyi.text.masking.spacing import writes_spaces

LABEL = 5  # words at most
FULL_STOPS = ".。"
DOTS = "...", "…"

_NARROW, _WIDE = ",:;", "，：；"
_TO_WIDE = str.maketrans(",:;?!.()", "，：；？！。（）")
# Marks between Latin letters or digits belong to those: 1,250 and 3:30. So do a row of dots.
_ASCII_MARK = re.compile(
    r"""[ ]*+(?:(?:(?<![!-~])|(?![,;:?!]++[ ]?[!-~]))(?:[,;]|(?<!:):(?![:/)(])|[?!]++)
        |(?<![.\d])(?:(?<![!-~])\.(?![!-~])|(?<![.][A-Za-z])\.$)|(?<=\d)\.$)[ ]*+""",
    re.VERBOSE,
)
_BEFORE_NUMBER = re.compile(r"(?<=[A-Za-z]{2}[:,])(?=\d)")
_ENCLOSED = re.compile(r' *\(([^()]*+)\) *| *"([^"]*+)" *')


def with_chinese_punctuation(text: str) -> str:
    """Return Chinese prose with full-width marks, which many published models cannot write."""
    if not re.search('[,:;?!.("]', text) or not HAN.search(text):
        return text

    def enclosed(match: re.Match[str]) -> str:
        if not HAN.search(match[0]):
            return match[0]
        return f"（{match[1].strip()}）" if match[1] else f"“{match[2].strip()}”"

    text = _ENCLOSED.sub(enclosed, text)
    return _ASCII_MARK.sub(lambda mark: mark[0].strip().translate(_TO_WIDE), text)


def with_blanks_after_marks(source: str, output: str) -> str:
    """Return the output with the blank that Chinese lacks between a colon or comma and a number."""
    is_due = not source.isascii() and HAN.search(source) and not _BEFORE_NUMBER.search(source)
    return _BEFORE_NUMBER.sub(" ", output) if is_due else output


def ended_like(source: str, output: str, language: str, fragment: bool = False) -> str:
    """Return the output ending like its source. Models end even a label as a sentence."""
    if source.endswith("::"):  # reST's sign that a block of code follows
        return output.rstrip(FULL_STOPS + ":： ") + source[len(source.rstrip(": ")) :]
    last = source[-1:]
    if last in _NARROW + _WIDE:
        mark = (_NARROW + _WIDE).index(last) % len(_NARROW)
        ending = (_NARROW if writes_spaces(language) else _WIDE)[mark]
        if output.endswith((*_NARROW, *_WIDE)):
            return output
        return _without_stop(output) + ending
    if last in ".!?。！？…\"'”’)）" or not (fragment or _is_label(source)):
        return output
    return _without_stop(output)


def _is_label(source: str) -> bool:
    return source.count(" ") < LABEL and len(source) <= (50 if source.isascii() else 12)


def _without_stop(text: str) -> str:
    return text.rstrip(FULL_STOPS).rstrip()
