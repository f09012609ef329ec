"""These rules of language tell whether some words of a text are a form of a glossary's term."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_WITHOUT_UMLAUTS = str.maketrans("äöü", "aou")
_ENDING_LETTERS = "aeimnorsuxy"
_STRESSED = re.compile(r"(?:au|[aou])(?=[^aeiouäöü]+(?:e[lnr])?$)")
# Few German nouns take -er. After any other it makes a new word: Druck, Drucker; Zahl, Zähler.
_ER_PLURAL = re.compile(
    "(?:amt|bad|band|bild|blatt|brett|buch|dach|dorf|fach|fass|feld|gehalt|geist|geld|gesicht|glas"
    "|glied|gut|haus|holz|horn|huhn|kind|kleid|korn|kraut|land|licht|lied|loch|mann|nest|rad|rand"
    "|rind|schild|schloss|tal|tuch|tum|volk|wald|wort|wurm)$"
)
_ADJECTIVE_ENDINGS = "e", "em", "en", "er", "es"
# What follows an English verb that opens a command, and hardly ever a name that opens a statement.
_AFTER_A_COMMAND = re.compile(
    r"\W+(?:an?|the|this|these|those|your|my|our|its?|them|all|any|each|every|some|no|to|into|onto"
    r"|through|over|up|down|out|off|back|forward|ahead|away|home|here|there|sure)(?![\w-])",
    re.IGNORECASE,
)


def stem(word: str) -> str:
    """Return a key that a lower-case word shares with all its forms, and with a few other words."""
    word = word if word.isascii() else word.translate(_WITHOUT_UMLAUTS)
    return word[:2] + word[2:].rstrip(_ENDING_LETTERS)


def is_inflected(written: str, word: str, language: str, compounds: bool = False) -> bool:
    """Tell whether `written` is a plural of `word`, or in German any case of it.

    With `compounds`, a German noun may also end a longer one, as Vertrag does Mietverträge.
    """
    base, form = word.casefold(), written.casefold()
    if language == "de":
        if word.islower():
            return form in _german(base, may_be_adjective=True)
        forms = tuple(_german(base, may_be_adjective=False))
        # A noun has a capital, so buchen is no form of Buch.
        return not written.islower() and (form.endswith(forms) if compounds else form in forms)
    if language != "en":
        return form in (f"{base}s", f"{base}es", base.endswith("u") and f"{base}x")
    takes_es = base.endswith(("s", "x", "z", "o", "ch", "sh"))
    return form in (f"{base}s", takes_es and f"{base}es", base.endswith("y") and f"{base[:-1]}ies")


def forms_of(term: Sequence[str], text: Sequence[str], language: str) -> Iterator[str]:
    """Yield each run of the words `text` that is the words `term`, inflected or not."""
    for first in range(len(text) - len(term) + 1):
        run = text[first : first + len(term)]
        if all(
            written.casefold() == word.casefold()
            or is_inflected(written, word, language, compounds=True)
            for written, word in zip(run, term, strict=True)
        ):
            yield " ".join(run)


def _german(word: str, may_be_adjective: bool) -> list[str]:
    mutated = _STRESSED.sub(lambda vowel: _UMLAUTS[vowel[0]], word)
    forms = [word + ending for ending in ("e", "en", "ens", "es", "n", "ns", "s")]
    forms += [mutated, f"{mutated}n"] if word[-2:-1] == "e" else [f"{mutated}e", f"{mutated}en"]
    if _ER_PLURAL.search(word):
        forms += [f"{mutated}er", f"{mutated}ern"]
    if word.endswith(("in", "is", "us")):  # Kundinnen, Ergebnisse
        forms += [word + word[-1] + ending for ending in ("e", "en", "es")]
    forms.append(re.sub("(?:[ao]|us|(?<=i)um|(?<=tr)um)$", "en", word))  # Konten, Medien
    if may_be_adjective:
        forms += [re.sub("e[mnrs]?$", "", word) + ending for ending in _ADJECTIVE_ENDINGS]
    return forms


def opens_a_command(text: str, start: int, end: int, language: str) -> bool:
    """Tell whether a word is the verb of `Go to the settings` or `Speichern Sie die Datei`."""
    if any(text[place].isalpha() for place in reversed(range(start))):
        return False
    if language == "de":
        return text[end - 1] == "n" and text.startswith(" Sie ", end)
    return language == "en" and text[end - 1] != "s" and bool(_AFTER_A_COMMAND.match(text, end))


class ChineseWords:
    """These are the words of a Chinese text, as jieba divides it with a general dictionary."""

    def __init__(self, text: str) -> None:
        self._text, self._words = text, _cut(text)
        self._edges = [0, *accumulate(map(len, self._words))]

    def allow(self, start: int, end: int) -> bool:
        """Tell whether a term may be a word here, though the dictionary may lack it.

        It may if its surroundings then divide as well or better. 新建|工单 has fewer words than
        新|建工|单, but 发展|中国|家 has more than 发展中国家.
        """
        edges = self._edges
        first, last = bisect_right(edges, start) - 1, bisect_left(edges, end)
        if (edges[first], edges[last]) == (start, end):
            return True
        first, last = max(first - 1, 0), min(last + 1, len(self._words))
        before, after = self._text[edges[first] : start], self._text[end : edges[last]]
        with_term = [*_cut(before), self._text[start:end], *_cut(after)]
        return _cost(with_term) <= _cost(self._words[first:last])


def _cut(text: str) -> list[str]:
    import rjieba  # it takes half a second to load its dictionary

    return rjieba.cut(text, False)


def _cost(words: Sequence[str]) -> tuple[int, int]:
    """Return the number of words, and then of lone characters. A good division has few."""
    return len(words), sum(len(word) == 1 for word in words)
