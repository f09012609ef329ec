"""Which words of a corpus translate each other, from how often they occur together."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from zhuyi.languages import HAN

MAX_WORDS = 2000  # on each side
MIN_COUNT = 3
MAX_SHARE = 0.2  # of the sentences; a commoner word is grammar
MIN_DICE = 0.5

_WORD = re.compile(rf"(?:{HAN.pattern})+|(?:(?!{HAN.pattern})[^\W\d_]){{3,}}")


def words_of(text: str) -> set[str]:
    """Return a text's words. In Chinese, any one to four characters may be a word."""
    words = set[str]()
    for run in _WORD.findall(text):
        if HAN.match(run):
            words.update(run[i : i + n] for n in (1, 2, 3, 4) for i in range(len(run) - n + 1))
        else:
            words.add(run)
    return words


def learn_lexicon(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return a translation for each source word whose best match by Dice score is mutual."""
    sides = [[words_of(pair[side]) for pair in pairs] for side in (0, 1)]
    sources, targets = (_common(side) for side in sides)
    if not sources or not targets:
        return {}
    together = np.zeros((len(sources), len(targets)), np.float32)
    counts = np.zeros(len(sources), np.float32), np.zeros(len(targets), np.float32)
    for source, target in zip(*sides, strict=True):
        rows = [sources[word] for word in source if word in sources]
        columns = [targets[word] for word in target if word in targets]
        together[np.ix_(rows, columns)] += 1
        counts[0][rows] += 1
        counts[1][columns] += 1
    dice = 2 * together / np.add.outer(*counts)
    best, back, translations = dice.argmax(1), dice.argmax(0), list(targets)
    return {
        word: translations[best[row]]
        for word, row in sources.items()
        if back[best[row]] == row and dice[row, best[row]] >= MIN_DICE
    }


def _common(sentences: list[set[str]]) -> dict[str, int]:
    """Number the frequent words, longest first, so that a word wins a tie with its part."""
    counts, most = Counter(w for words in sentences for w in words), MAX_SHARE * len(sentences)
    words = [word for word, count in counts.items() if MIN_COUNT <= count <= most]
    words = sorted(words, key=lambda word: (-counts[word], word))[:MAX_WORDS]
    return {word: i for i, word in enumerate(sorted(words, key=lambda word: -len(word)))}
