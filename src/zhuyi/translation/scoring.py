"""Scoring tells how probable a model finds given translations."""

from collections.abc import Iterable, Iterator
from itertools import islice

from zhuyi.base.lines import checked_text
from zhuyi.engines.loading import LoadedModel
from zhuyi.errors import ZhuyiError
from zhuyi.search.scheduler import MAX_ROWS, ROWS
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.text.markup import find_codes
from zhuyi.text.masking.words import for_model
from zhuyi.translation.examples import masked_pair
from zhuyi.translation.planning import choose_target


def score_pairs(
    model: LoadedModel, pairs: Iterable[tuple[str, str]], language: str, per_token: bool = False
) -> Iterator[float]:
    scheduler, encoded = model.scheduler, _encoded(model.description, pairs, language)
    size = min(scheduler.batch_size or ROWS // 4, MAX_ROWS)
    given = len(model.description.task.opening(language))
    while batch := list(islice(encoded, size)):
        for log_probs in scheduler.score(batch):
            yield sum(log_probs[given:]) / (len(log_probs) - given if per_token else 1)


def _encoded(
    description: Description, pairs: Iterable[tuple[str, str]], default: str
) -> Iterator[tuple[list[int], list[int]]]:
    task, tokenizer = description.task, description.tokenizer
    for number, (source, target) in enumerate(pairs, 1):
        language, source = choose_target(task, checked_text(source), default)
        if task.knows_stand_ins:
            sides = (for_model(find_codes(side)) for side in (source, checked_text(target)))
            source, target = masked_pair(*sides)
        source_ids = tokenizer.encode_source(source, task.prefix(language))
        target_ids = task.opening(language) + tokenizer.encode_target(checked_text(target))
        if max(len(source_ids), len(target_ids)) > MAX_LENGTH:
            raise ZhuyiError(f"Pair {number} has over {MAX_LENGTH:,} tokens on a side. Split it.")
        yield source_ids, target_ids
