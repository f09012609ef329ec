"""A literal is copied letter for letter: a sign, an id, or a word in another script."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from zhuyi.facts.fact import Fact
from zhuyi.languages.scripts import foreign_runs

_MAY_HAVE_SIGNS = re.compile(r"[<>=+/&|~^\d¢-¿×÷‰-⋿]|::")
_SIGNS = re.compile(
    r"""(?<=[ ])(?:[<>=+]|(?!--)[<>=!+/:&|~^-]{2,3})(?=[ ])  # an operator
    |(?<![A-Za-z0-9])(?:[A-Z]++(?:\d++[A-Z]*+)++(?<=\w{3})|[A-Z]{2,}+-\d++)  # B12, ISO-9001
        (?![a-z]|[.,]\d)
    |[¢-¥§©®°±²³¶¹¼-¾×÷‰†‡⁰-₟₠-₿℃℉№™⅐-⅞←-⋿]""",
    re.VERBOSE,
)


@dataclass
class Literal(Fact):
    @property
    def is_word(self) -> bool:
        """Tell whether it is a word of a script with spaces."""
        return self.text[0].isalpha() and self.text[0] < "\u2e80"

    def takes_in(self, other: Fact) -> bool:
        """Tell whether it is the better reading: B12 has no number, but April is no name."""
        is_inside = self.start <= other.start and other.end <= self.end
        return is_inside and (other.text != self.text or bool(_SIGNS.fullmatch(self.text)))

    def keeps_case(self, text: str) -> bool:
        """Tell whether its capitals matter: Web may be web, but ToR is not Tor."""
        return len(text) <= 3 and not text[1:].islower()

    def is_in(self, output: str, times: int, language: str) -> bool:
        """Tell whether a translation has it. A word may gain an ending, and once is enough."""
        text = unicodedata.normalize("NFC", self.text)
        if not self.is_word:
            return output.count(text) >= times
        text = text[:-1] if re.fullmatch("[A-Z].{1,3}s", text) else text  # PIDs, Pods
        if output.isupper() or not self.keeps_case(text):
            text, output = text.lower(), output.lower()
        start, ending = -1, r"(?!\d)" if text[-1].isdigit() else "(?:e?[sn])?(?![a-z])"
        while (start := output.find(text, start + 1)) >= 0:
            around = output[max(0, start - 1) : start], output[start + len(text) :]
            if not re.match("[a-z]", around[0]) and re.match(ending, around[1]):
                return True
        return False


class Foreign(Literal):
    """Foreign words are in another script than their sentence's language."""


def literals(text: str, language: str) -> Iterator[Literal]:
    """Yield the literals of a source. Some may overlap."""
    if _MAY_HAVE_SIGNS.search(text):
        yield from (Literal(*match.span(), match[0]) for match in _SIGNS.finditer(text))
    yield from (Foreign(start, end, text[start:end]) for start, end in foreign_runs(text, language))
