"""A model input is one way of showing a sentence to the model, and becomes a search request."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from zhuyi.search.requests import Constraints, Phrase, SearchRequest
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.subwords.tokenizer import Tokenizer, Vocabulary
from zhuyi.text.coded import CodedText
from zhuyi.text.masking.stand_ins import STAND_INS, Names, mask, name_codes, precedence
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import normalize_source
from zhuyi.translation.checks import trigrams

EXTRA_LENGTH = 50  # tokens that an output may have beyond its source's length (§6.1)
SHORT = 32  # tokens; up to here, that alone lets an output be two and a half times as long
SPREAD = 1.5  # 99% of long sentences stay within this factor of their pair's ratio


class ModelInput(NamedTuple):
    """A model input is a sentence as text and tokens, with a stand-in's name for each code.

    For `Run <b>make</b>`, the text is `Run B1 make E1`, and `names` maps B1 and E1 to the codes.
    """

    sentence: CodedText
    names: Names
    text: str
    ids: list[int]
    raw: bool = False  # the text has the codes written out, and no stand-ins


def masked_input(sentence: CodedText, vocabulary: Vocabulary) -> ModelInput:
    names = name_codes(sentence)
    text = normalize_source(mask(sentence, [*names]))
    return ModelInput(sentence, names, text, vocabulary.encode(text))


def raw_input(masked: ModelInput, description: Description) -> ModelInput | None:
    """Return the sentence with its codes written out, if that suits the model and fits.

    It suits one that was never taught stand-ins: t5-small gains 1.2 BLEU by it.
    """
    if description.task.knows_stand_ins or not masked.names or "B1" in masked.names:
        return None
    text = normalize_source(masked.sentence.written())
    ids = description.tokenizer.source.encode(text)
    fits = len(ids) <= description.task.max_source_length
    return masked._replace(text=text, ids=ids, raw=True) if fits else None


def make_request(description: Description, language: str, ids: list[int]) -> SearchRequest:
    source = [*description.task.prefix(language), *ids, description.tokenizer.config.source_end]
    opening = description.task.opening(language)
    return SearchRequest(source, _length_cap(description, language, len(ids)), opening=opening)


def _length_cap(description: Description, language: str, length: int) -> int:
    if Rule.LENGTH_CAP in description.task.rules_off:
        return MAX_LENGTH - 1
    if length > SHORT:
        ratio = _length_ratio(description.tokenizer, description.task.source, language)
        length = max(length, round(SPREAD * ratio * length))
    return min(length + 1 + EXTRA_LENGTH, MAX_LENGTH - 1)


@lru_cache(64)
def _length_ratio(tokenizer: Tokenizer, source: str, target: str) -> float:
    """Return how many tokens the target takes for each of the source's.

    A model comes without its corpus, so this is measured on the phrases that CLDR has in both.
    """
    from zhuyi.facts.locales import parallel_phrases

    sources, targets = parallel_phrases(source, target)
    return len(tokenizer.target.encode(targets)) / len(tokenizer.source.encode(sources))


def constraints_for(shown: ModelInput, rules_off: Collection[str] = ()) -> Constraints:
    """Return what a search must keep to: each stand-in once, no markup, no loop, no early stop."""
    places, earlier = {name: i for i, name in enumerate(shown.names)}, precedence(shown.names)
    phrases = [Phrase(name, 1, 1, [places[e] for e in earlier[name]]) for name in shown.names]
    unwanted = [*STAND_INS, *"`*%${}[]<>", "://"] if guards_markup(shown, rules_off) else []
    phrases += [Phrase(text, 0, 0) for text in unwanted if text not in shown.text]
    least = 0 if Rule.TOO_SHORT in rules_off else len(shown.ids) // 2
    most = None if Rule.REPEATS in rules_off else max(trigrams(shown.ids).values(), default=1) + 1
    return Constraints(phrases, min_length=least, max_repeats=most)


def guards_markup(shown: ModelInput, rules_off: Collection[str]) -> bool:
    """Tell whether an output must have the input's codes, and no markup of the model's own."""
    return bool(shown.names) or Rule.MARKUP not in rules_off
