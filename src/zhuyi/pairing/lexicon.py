"""A lexicon is learned from a project's own pairs, so that any two languages have one.

As in hunalign (Varga et al., 2005), a first pass pairs texts by their length and what they copy,
and a second pass also by the words that the first found together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from zhuyi.pairing.clues import Clues

MIN_COUNT = 3  # pairs that have both words
MIN_DICE = 0.12
TRANSLATIONS = 3  # for a word
SAMPLE = 200  # of the pairs that have a word
MAX_CLUES = 120  # on a side. A longer text says little of any one word, and costs its square


class Entry(NamedTuple):
    kept: float  # the chance that the other side has one of the word's translations
    rate: float  # how often any text of the other language has one, for each of its letters


class Dictionary(NamedTuple):
    """A dictionary has the words of one language, and says what stands for them in the other."""

    entries: Mapping[str, Entry] = {}
    meanings: Mapping[str, Sequence[str]] = {}  # the words for which one of the other's stands


class Lexicon(NamedTuple):
    """A lexicon is what is known of two languages. `Lexicon()` knows nothing, and will do."""

    source: Dictionary = Dictionary()
    target: Dictionary = Dictionary()
    ratio: float = 1.0  # of a translation's size to its source's


def learn_lexicon(pairs: Iterable[tuple[Clues, Clues]]) -> Lexicon:
    """Return the lexicon of these translations, of which a few may be wrong."""
    # A wrong pair that is on every page would otherwise vouch for itself.
    usable = [p for p in dict.fromkeys(pairs) if max(len(side.words) for side in p) <= MAX_CLUES]
    sources, targets = [pair[0] for pair in usable], [pair[1] for pair in usable]
    sizes = [sum(text.size for text in side) + 200 for side in (sources, targets)]
    return Lexicon(
        _dictionary(sources, targets), _dictionary(targets, sources), sizes[1] / sizes[0]
    )


def _dictionary(texts: Sequence[Clues], others: Sequence[Clues]) -> Dictionary:
    counts = Counter(chain.from_iterable(other.words for other in others))
    size, beside = sum(other.size for other in others), defaultdict(list)
    for text, other in zip(texts, others, strict=True):
        for word in text.words:
            beside[word].append(other.words)
    entries, meanings = {}, defaultdict(list)
    for word, found in beside.items():
        if len(found) < MIN_COUNT:
            continue
        left = sample = found[:: len(found) // SAMPLE + 1]
        chosen: list[str] = []
        while len(chosen) < TRANSLATIONS and (
            best := _best(left, len(found) / len(sample), len(found), counts)
        ):
            chosen.append(best)
            meanings[best].append(word)
            left = [words for words in left if best not in words]
        if chosen:  # one pair less, as each pair is later judged by a lexicon that has seen it
            kept = (len(sample) - len(left) - 1) / (len(sample) + 1)
            entries[word] = Entry(kept, sum(counts[each] for each in chosen) / size)
    return Dictionary(entries, dict(meanings))


def _best(
    sample: Sequence[frozenset[str]], scale: float, count: int, counts: Mapping[str, int]
) -> str | None:
    """Return the word of the sample with the highest Dice score, if that is high enough."""
    together = Counter(chain.from_iterable(sample)).items()
    scores = [(2 * n * scale / (count + counts[w]), w) for w, n in together if n >= MIN_COUNT]
    score, word = max(scores, default=(0.0, None))
    return word if score >= MIN_DICE else None
