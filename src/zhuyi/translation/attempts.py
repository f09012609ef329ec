"""What the model is asked about one segment, until its answer will do."""

from zhuyi.search.requests import SearchRequest
from zhuyi.store.description import Description
from zhuyi.translation.planning import Plan, Segment
from zhuyi.translation.results import Draft, copied, from_fragments, spell
from zhuyi.translation.rounds import Asking

EXTRA_LENGTH = 50  # an output is at most this many tokens longer than its source (§6.1)


def make_request(description: Description, language: str, ids: list[int]) -> SearchRequest:
    source = [*description.task.targets[language], *ids, description.tokenizer.config.source_end]
    return SearchRequest(source, len(ids) + 1 + EXTRA_LENGTH)


def translate_segment(
    description: Description, plan: Plan, segment: Segment
) -> Asking[list[Draft]]:
    if segment.ids is None:
        return [copied(segment.text)]
    [found] = yield [make_request(description, plan.target, segment.ids)]
    drafts = [spell(description.tokenizer, segment, hypothesis) for hypothesis in found]
    drafts = [draft for draft in drafts if plan.masked.carried(segment.text, draft.text)]
    return drafts or [(yield from _in_fragments(description, plan, segment))]


def _in_fragments(description: Description, plan: Plan, segment: Segment) -> Asking[Draft]:
    """The model did not carry the stand-ins over, so it is given only the text between them."""
    pieces, tokenizer = plan.masked.split(segment.text), description.tokenizer
    texts = {i: pieces[i].strip() for i in range(0, len(pieces), 2)}
    ids = {i: tokenizer.source.encode(t) for i, t in texts.items() if plan.masked.has_words(t)}
    found = yield [make_request(description, plan.target, each) for each in ids.values()]
    drafts = {
        i: spell(tokenizer, Segment(texts[i], ids[i], segment.cut), hypotheses[0])
        for i, hypotheses in zip(ids, found, strict=True)
    }
    return from_fragments(plan.masked, pieces, drafts)
