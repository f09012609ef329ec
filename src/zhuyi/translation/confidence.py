"""Confidence estimates whether a translation means what its source does.

It is judged for each sentence, from what the search has already found, so it costs no arithmetic
of the model's. A sentence's doubt is a sum of signs, in nats, and a logistic curve makes that a
number from 0 to 1. The weights were chosen on translations that are labelled right or wrong, and
`benchmarks/doubt.py` measures them. They are the same for every model, so a weak model gets many
warnings and a good one few.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from zhuyi.subwords.tokenizer import Vocabulary
from zhuyi.translation.results import Draft

EVEN_ODDS = 5.6  # the doubt at which confidence is 0.5, and the warning low_confidence begins
SLOPE = 0.8  # of the log-odds, for a nat of doubt

WORST_TOKENS = 2  # one guessed word changes a meaning, and a mean alone would hide it
MEAN_WEIGHT = 2.0
GUESSED_WORD, STUTTER = 1.5, 1.0

_IN_PIECES = re.compile(r"[^\W\d_](?<![^\W\d_].)[^\W\d_]*+(?:\0[^\W\d_]++)++")


def confidence(draft: Draft, source_vocabulary: Vocabulary) -> float:
    """Return the estimate, from 0 to 1, that one sentence's translation is right in meaning."""
    if not (log_probs := draft.log_probs):
        return 1.0
    source = [token for search in draft.searches for token in search.request.source]
    doubt = (
        -sum(sorted(log_probs)[:WORST_TOKENS])
        - MEAN_WEIGHT * sum(log_probs) / len(log_probs)
        + GUESSED_WORD * _guesses_a_word(source_vocabulary, source, draft.text.written())
        + STUTTER * (_repeated_pairs(draft.tokens) > _repeated_pairs(source))
    )
    return (1 - math.tanh(SLOPE * (doubt - EVEN_ODDS) / 2)) / 2  # a logistic that cannot overflow


def _guesses_a_word(vocabulary: Vocabulary, source: Sequence[int], output: str) -> bool:
    """Tell whether the source has a word too rare for a token of its own, which was not copied.

    In a script without spaces nearly every sentence has one. That suits it, as there the model
    must also guess where words end.
    """
    output, words = output.lower(), "\0".join(map(vocabulary.piece, source)).split("\0▁")
    for pieces in _IN_PIECES.findall(" ".join([word for word in words if "\0" in word])):
        word = pieces.replace("\0", "").lower()
        if word not in output and not vocabulary.has_word(word):
            return True
    return False


def _repeated_pairs(tokens: Sequence[int]) -> int:
    return len(tokens) - 1 - len(set(pairwise(tokens)))
