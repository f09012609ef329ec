"""Translating follows rules that suit ordinary text. A model lists those that are off for it.

`training/rules/` tests each on the training pairs. Their names are stored.
"""

from enum import StrEnum, auto


class Rule(StrEnum):
    MARKUP = auto()  # inline codes are found and copied, and a translation may add none
    WORDLESS = auto()  # a text without letters is copied
    FOREIGN = auto()  # so is a sentence in another language
    SENTENCES = auto()  # a text is split into sentences, and the marks around each are copied
    SPACES = auto()  # a space goes between sentences, except in Chinese and Japanese
    CAPITALS = auto()  # a sentence in capitals is translated in ordinary case
    ENDINGS = auto()  # a translation ends as its source does, so a label gets no full stop
    WIDE_MARKS = auto()  # Chinese gets full-width punctuation
    FACTS = auto()  # numbers, dates, units and signs are checked and repaired
    NAMES = auto()  # so are names that the model does not know
    LENGTH_CAP = auto()  # an output is cut off when it is far longer than its source
    # These are the checks of the same names.
    UNTRANSLATED = auto()
    REPEATS = auto()
    TOO_SHORT = auto()
