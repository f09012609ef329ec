"""A text's clues are the words, numbers and codes by which its translation can be recognised."""

import re
import unicodedata
from collections.abc import Iterator
from sys import intern
from typing import NamedTuple

from zhuyi.corpus.cleaning import letters
from zhuyi.languages import DENSE
from zhuyi.text.coded import SPELLED_IN, WORD, Code, CodedText, Kind

LITERAL = "="  # opens a clue that a translation is expected to copy
STEM = 5  # letters of a word, so that its inflected forms are one clue
TAIL = 16  # characters of an address: a translated page links to /zh/guide for /guide
CODE_SIZE = 4  # letters

# Chinese, Japanese, Korean, Thai, Lao, Burmese and Khmer: any two characters may be a word.
_RUN = re.compile(f"(?:{DENSE.pattern}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])+")
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963\u0980-\u0dff])+|[?:]")  # with Indic vowel signs
_NUMBER = re.compile(r"\d{1,3}(?:[.,'\s]\d{3})+(?!\d)|\d+")


class Clues(NamedTuple):
    """The clues of `Restart 2 workers` are `resta`, `=2` and `worke`, and its size is 17."""

    words: frozenset[str]
    size: int  # in letters, comparable between scripts


def clues_of(text: CodedText) -> Clues:
    shown = text.filled(f" {code.visible} " if code.marker == WORD else " " for code in text.codes)
    shown = unicodedata.normalize("NFKC", shown)
    found = _words_of(shown)
    found += [LITERAL + number for number in numbers_in(shown)]
    found += [LITERAL + literal for code in text.codes for literal in _literals(code)]
    return Clues(frozenset(map(intern, found)), size_of(text))


def size_of(text: CodedText) -> int:
    """Return a text's length in letters, with each code that is a word as a short one."""
    return letters(" ".join(text.prose().split())) + CODE_SIZE * text.text.count(WORD)


def numbers_in(text: str) -> set[str]:
    """Return each run of digits, in any script: 1250 and 5 for both `1,250.5` and `1.250,5`."""
    found = (re.findall(r"\d", number) for number in _NUMBER.findall(text))
    return {"".join(str(int(digit)) for digit in digits).lstrip("0") or "0" for digits in found}


def _words_of(prose: str) -> list[str]:
    """Return the stem of each word, or each two characters where words have no spaces."""
    pairs = [run[i : i + 2] for run in _RUN.findall(prose) for i in range(max(1, len(run) - 1))]
    return pairs + [word[:STEM] for word in _WORD.findall(_RUN.sub(" ", prose).casefold())]


def _literals(code: Code) -> Iterator[str]:
    # Whether a word counts as a name depends on its neighbours, so its letters are clue enough.
    if code.kind in (Kind.LINK, Kind.ADDRESS):
        if address := re.sub(r"\W", "", code.text):
            yield address[-TAIL:]
    elif code.kind not in (Kind.NAME, Kind.LAYOUT, Kind.EMPHASIS, *SPELLED_IN):
        yield code.text
