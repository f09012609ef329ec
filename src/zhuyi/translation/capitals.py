"""Text in capitals is put in ordinary case for the model, which has hardly seen any."""

import re

from zhuyi.subwords.tokenizer import Vocabulary

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def in_capitals(text: str) -> bool:
    """Tell whether every letter is a capital, so not for Chinese with an acronym in it."""
    return text.isupper() and all(letter.isupper() for letter in text if letter.isalpha())


def ordinary_case(text: str, vocabulary: Vocabulary) -> str:
    """Spell each word as the vocabulary does most easily: `station`, `Berlin`, `I` and `HTTP`."""

    def usual(word: str, first: bool) -> str:
        forms = [word.capitalize(), word] if first else [word.lower(), word.capitalize(), word]
        if first and rarity(word.lower()) < rarity(word):
            return forms[0]
        return min(forms, key=rarity)

    def rarity(word: str) -> tuple[int, int]:
        ids = vocabulary.encode(word)
        return len(ids), ids[0] if len(ids) == 1 else 0  # the commoner piece has the lower id

    start = next((i for i, letter in enumerate(text) if letter.isalpha()), 0)
    return _WORD.sub(lambda match: usual(match[0], match.start() == start), text)
