"""A small model often copies a label, taking it for a name. These rules tell the two apart."""

import re
from collections.abc import Sequence
from math import log

from zhuyi.facts.fact import Knows
from zhuyi.languages import are_two_languages
from zhuyi.languages.scripts import foreign_runs

PHRASE = 3  # so many words in lower case are the same in no two languages
SURE = 0.6  # with tokens less likely than this, a reworded label mostly comes back as nonsense

_WORD = re.compile(r"[^\W\d_]{2,}")
_KEYS = {"Alt", "Cmd", "Ctrl", "Del", "Esc", "Shift"}


def is_untranslated(source: str, output: str, languages: tuple[str, str], knows: Knows) -> bool:
    """Tell whether `output` only copies a source that is more than names, such as `Windows API`."""
    if source.lower().rstrip(".:") != output.lower().rstrip(".:。："):
        return False
    if not are_two_languages(*languages):
        return False
    words = _words(source)
    if not foreign_runs(source, languages[1]):  # `Status` is German too, as the model may know
        return not all(map(knows, words)) or sum(map(str.islower, words)) >= PHRASE
    is_plain = len(words) == 1 and knows(words[0].lower())
    return is_plain or not all(word.istitle() and knows(word) for word in words)


def reworded(source: str, knows: Knows) -> str:
    """Return a label so that it looks less like a name: in lower case, or else as a sentence."""
    unknown = {word for word in _words(source) if not knows(word)}
    text = _WORD.sub(lambda word: word[0].lower() if word[0] in unknown else word[0], source)
    is_prose = any(map(str.islower, _words(source))) and source[-1].isalpha()
    return f"{text}." if text == source and is_prose else text


def is_sure(log_probs: Sequence[float]) -> bool:
    """Tell whether the translation of a reworded label is better than a flagged copy."""
    return sum(log_probs) >= log(SURE) * len(log_probs)


def _words(text: str) -> list[str]:
    """Return the words that may have a translation, unlike acronyms and keys."""
    words = _WORD.findall(text)
    return [word for word in words if word[1:] == word[1:].lower() and word not in _KEYS]
