"""A fact is something that a translation must say just as its source does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# It tells whether the model's vocabulary has a word as one piece, so that the model saw it often.
Knows = Callable[[str], bool]


class Correction(NamedTuple):
    """A correction puts other text in place of a part of a translation."""

    start: int
    end: int
    text: str


@dataclass
class Fact:
    """A fact is a place in a text and what it says there, whatever the language.

    `1,250 mg` in English and `1.250 mg` in German are two facts, and each is kept by the other.
    A source is read strictly, so that what is no fact is left to the model. A translation is read
    generously, in every way that it could be meant, so that a good one is never repaired.
    """

    start: int
    end: int
    text: str

    def is_kept_by(self, other: "Fact") -> bool:
        """Tell whether a fact of the translation says the same."""
        return self.text == other.text

    def written(self, language: str) -> str:
        """Return the fact as `language` writes it."""
        return self.text

    def correction(self, other: "Fact", language: str) -> Correction | None:
        """Return what makes `other` right, if it is plainly the model's attempt at this fact."""
        return None

    def corrections(self, spare: Sequence["Fact"], output: str, language: str) -> list[Correction]:
        """Return the places of a translation that may be this fact gone wrong, each made right."""
        return [found for other in spare if (found := self.correction(other, language))]

    def may_be_a_word(self, language: str) -> bool:
        """Tell whether a translation may say it in a word that cannot be checked, like `both`."""
        return False

    def bare_number(self) -> "Fact | None":
        """Return the fact without its sign and unit, or None if it has no digits."""
        return self if any(map(str.isdecimal, self.text)) else None

    @property
    def is_shared(self) -> bool:
        """Tell whether what keeps it may keep another fact too."""
        return False

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end
