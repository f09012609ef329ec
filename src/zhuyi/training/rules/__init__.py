"""A rule of translating that the training pairs break is turned off for their model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from zhuyi.config import ModelConfig
from zhuyi.corpus.cache import cached
from zhuyi.corpus.pairs import Pair
from zhuyi.languages import are_two_languages
from zhuyi.store.description import MAX_LENGTH, Description, Direction, Task
from zhuyi.subwords.learning import learn_tokenizer, minimum_size
from zhuyi.text.masking.words import for_model
from zhuyi.text.rules import Rule
from zhuyi.training.parts import Part
from zhuyi.training.preprocessing import VERSION
from zhuyi.training.rules.verdicts import TESTS, Case, Verdict, keeps_markup
from zhuyi.translation.reading import coded

SAMPLE = 1000  # pairs of each direction
# These spare a model the lines that it hardly saw. If most are such, they are the task itself.
FOR_ODD_LINES = Rule.WORDLESS, Rule.FOREIGN, Rule.CAPITALS
# In real manuals, people's translations break these in up to 28% of the pairs that they apply to.
OFTEN_BENT = Rule.MARKUP, Rule.SENTENCES


def with_rules_off(task: Task, rules_off: Collection[str]) -> Task:
    """Return the task without these rules. With no markup, its pairs teach no stand-ins either."""
    off = [str(rule) for rule in Rule if rule in rules_off or rule in task.rules_off]
    return replace(task, rules_off=off, taught=[] if Rule.MARKUP in off else task.taught)


def learn_rules(
    cache: Path, parts: Mapping[Direction, Part], start: Description | None, vocab_size: int
) -> list[str]:
    """Return the rules that any direction's pairs break. `start` is the model to fine-tune."""

    def make(_: Path) -> dict[str, list[str]]:
        off = list[str]()
        for (source, target), part in parts.items():
            sample = [*part.sample(SAMPLE)]
            model = start or _provisional(source, target, sample, vocab_size)
            off += broken_rules(*model.choose(source, target), sample)
        return {"off": sorted({*off})}

    keys = [(direction, part.key) for direction, part in parts.items()]
    vocabulary = start and [sha256(data).hexdigest() for data in start.tokenizer.files.values()]
    return cached(cache, "rules", (VERSION, keys, vocabulary, vocab_size), make).facts["off"]


def _provisional(source: str, target: str, sample: list[Pair], vocab_size: int) -> Description:
    """Describe a new model by a sample's vocabulary, as its real one depends on the rules."""
    sides = [side for pair in sample for side in pair[:2]]
    tokenizer = learn_tokenizer(sides, max(vocab_size, minimum_size(sides)), threads=1)
    task = Task(source, {target: []}, MAX_LENGTH // 2)
    return Description(ModelConfig(len(tokenizer.target)), tokenizer, task)


def broken_rules(model: Description, language: str, pairs: Sequence[Pair]) -> list[Rule]:
    """Return the rules that these pairs, from `model`'s source into `language`, turn off."""
    is_off = partial(_is_off, is_translation=are_two_languages(model.task.source, language))
    markup = Counter(keeps_markup(pair.source, pair.target, language) for pair in pairs)
    off = [Rule.MARKUP] if is_off(Rule.MARKUP, markup) else []
    # The other rules are tested on the text as the model would then be asked for it.
    model = replace(model, task=with_rules_off(model.task, [*off, Rule.WORDLESS]))
    sides = ([for_model(coded(side, off)) for side in pair[:2]] for pair in pairs)
    cases = [Case(model, language, s, t) for s, t in sides if s.text and t.text]
    return off + [rule for rule, test in TESTS.items() if is_off(rule, Counter(map(test, cases)))]


def _is_off(rule: Rule, verdicts: Counter[Verdict], is_translation: bool) -> bool:
    kept, broken, total = verdicts[True], verdicts[False], verdicts.total()
    if rule in FOR_ODD_LINES and kept + broken > total / 2:
        kept, broken = 0, kept + broken
    if is_translation:  # the rules are made for it, and must outlast a careless corpus
        return broken > kept and broken >= max(50, total / 5)
    return broken >= 3 and (2 * broken > kept or (broken >= total / 50 and rule not in OFTEN_BENT))
