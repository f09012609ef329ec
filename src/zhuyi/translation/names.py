"""A rare word with a capital may be a name to copy, or have a translation. The model is asked."""

from math import exp

from zhuyi.facts import compare
from zhuyi.facts.names import Name
from zhuyi.languages.scripts import foreign_runs
from zhuyi.search.requests import Hypothesis, SearchOptions
from zhuyi.store.description import Description
from zhuyi.subwords.tokenizer import Vocabulary
from zhuyi.translation.model_input import make_request
from zhuyi.translation.planning import Segment
from zhuyi.translation.results import Draft, warning
from zhuyi.translation.rounds import Request, Requester

# These probabilities were chosen on the starters' validation text.
NO_GUESS = 0.35  # of a draft's least likely token
SURE = 0.5  # the geometric mean, for a name alone
STEM = 0.75  # of a word's letters; the rest may be inflected


def without_known_names(
    description: Description, options: SearchOptions, segment: Segment, draft: Draft
) -> Requester[Segment]:
    """Return the segment without the names that the draft has translated, rather than lost.

    Each name that the draft lacks is translated alone, and so is its first half.
    """
    tokenizer, language = description.tokenizer, segment.language
    names = [fact for fact in segment.facts if isinstance(fact, Name)]
    missing = compare(names, draft.text.text, language)[1]
    if not (lost := {name.text: name for name in names if name in missing}):
        return segment
    wholes = [tokenizer.source.encode(word) for word in lost]
    asked = [each for ids in wholes for each in (ids, ids[: (len(ids) + 1) // 2])]
    found = yield Request([make_request(description, language, ids) for ids in asked], options)
    answers = zip(lost.values(), found[::2], found[1::2], strict=True)
    known = {
        name.text
        for name, whole, half in answers
        if _is_translated(name, draft, whole[0], half[0], tokenizer.target)
    }
    return segment._replace(facts=[fact for fact in segment.facts if fact.text not in known])


def with_changed_names(segment: Segment, draft: Draft) -> Draft:
    """Warn of each likely name that was taken to be translated, since that is only a guess."""
    names = [fact for fact in segment.facts if isinstance(fact, Name) and fact.is_likely]
    changed = compare(names, draft.text.written(), segment.language)[1] if names else []
    if not changed or "facts" in draft.warnings:
        return draft
    listed = ", ".join(dict.fromkeys(name.text for name in changed))
    return draft._replace(warnings=draft.warnings | warning("facts", listed))


def _is_translated(
    name: Name, draft: Draft, whole: Hypothesis, half: Hypothesis, vocabulary: Vocabulary
) -> bool:
    """Tell it from the draft, and from the translations of the `whole` name and of its `half`."""
    output = draft.text.text
    if vocabulary.decode(whole.tokens[:-1]) == name.text.lower() and name.text.lower() in output:
        return True  # Laptop is laptop, so it is an ordinary noun
    text, guess = (vocabulary.decode(h.tokens[:-1]).lower().strip(".。!！ ") for h in (whole, half))
    if not text or text.startswith(name.text.lower()):  # the model copies it when it can
        return False
    stem = text[: max(2, round(STEM * len(text)))]
    is_in_draft = stem in output.lower()
    is_garbled = name.is_garbled_in(output)
    if is_garbled and name.is_likely:  # Nyx for Nyrux, however sure the model is
        return False
    if exp(min(draft.log_probs)) >= NO_GUESS and (is_in_draft or not is_garbled):
        return True
    if not is_in_draft or exp(sum(whole.log_probs) / len(whole.log_probs)) < SURE:
        return False
    # A model is sure of its slips too: Beaudoin is Beudoin, and Argilla is 参数, just as Arg is.
    is_word = f" {stem}" in output or vocabulary.has_word(text.title())
    is_slip = text == guess or not (is_word or foreign_runs(text, name.language))
    return not (name.is_likely and is_slip)
