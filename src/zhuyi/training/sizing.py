"""A corpus is measured before it has a vocabulary, so that a recipe can be fitted to it."""

from collections import Counter
from statistics import fmean

from zhuyi.corpus.spool import Spool
from zhuyi.languages import are_two_languages
from zhuyi.subwords.learning import minimum_size
from zhuyi.training.directions import Languages
from zhuyi.training.parts import Part
from zhuyi.training.recipes.auto import CorpusSize

LETTERS_A_TOKEN = 4.5
SAMPLE = 5000  # pairs
FEW_SYMBOLS, SHORT_LINE = 128, 100


def corpus_size(
    texts: list[Spool], languages: Languages, weights: list[float], anew: bool
) -> CorpusSize:
    """Measure the corpus of each target. `anew` means that the model has no vocabulary yet."""
    is_translation = any(are_two_languages(*direction) for direction in languages.directions)
    spelled = anew and not is_translation and all(map(_is_strings_of_symbols, texts))
    written = [1, 0] if languages.both_ways else [1]  # the sides that are some direction's target
    per_token = 1 if spelled else LETTERS_A_TOKEN
    tokens = 0.0
    for text in texts:
        copies = fmean(weights, text.counts) if weights else 1
        tokens += copies * sum(text.count + text.letters[side] / per_token for side in written)
    smallest = minimum_size([text.alphabet for text in texts]) + languages.tag_count
    return CorpusSize(tokens, smallest, spelled)


def _is_strings_of_symbols(text: Spool) -> bool:
    """Tell whether most of the sources' words occur only once, as `40721` does.

    Subwords would only hide their symbols from a model.
    """
    if len(text.alphabet) > FEW_SYMBOLS or max(text.letters) > SHORT_LINE * text.count:
        return False
    words = Counter(word for pair in Part.whole(text).sample(SAMPLE) for word in pair[0].split())
    return 2 * sum(count == 1 for count in words.values()) > words.total()
