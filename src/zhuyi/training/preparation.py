"""From raw pairs to all that the loop needs: a recipe, a tokenizer and token ids."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from zhuyi.config import ModelConfig
from zhuyi.corpus.cleaning import Report, clean, letters
from zhuyi.corpus.readers import CorpusName, Pair, read_pairs
from zhuyi.corpus.tokens import TokenStore, tokenize
from zhuyi.errors import require
from zhuyi.store import Description, Task
from zhuyi.text.learning import learn_tokenizer, minimum_size
from zhuyi.training.presets import CorpusSize, resolve
from zhuyi.training.recipe import Recipe, Settings

LETTERS_A_TOKEN = 4.5


@dataclass
class Text:
    """Cleaned pairs, and the account of those that were skipped."""

    pairs: list[Pair]
    report: Report

    def digest(self) -> str:
        digest = hashlib.sha256()
        for pair in self.pairs:
            digest.update(f"{pair.source}\t{pair.target}\n".encode())
        return digest.hexdigest()

    def tokenize(self, description: Description, max_length: int) -> TokenStore:
        prefix = description.task.targets[description.task.target]
        return tokenize(self.pairs, description.tokenizer, prefix, max_length, self.report)


def read_text(
    name: str, corpora: Sequence[CorpusName], languages: tuple[str, str], encoding: str, limit: int
) -> Text:
    readers, report = [read_pairs(corpus, *languages, encoding) for corpus in corpora], Report(name)
    return Text(clean(chain(*readers), limit, report), report)


def hold_out(text: Text, recipe: Recipe) -> tuple[Text, Text]:
    """A twentieth at most. Every translation of a chosen source goes, so none is in both parts."""
    sources = list(dict.fromkeys(pair.source for pair in text.pairs))
    require(len(sources) > 1, "One sentence is too few to train and validate on. Add more pairs.")
    share = min(1 / 20, recipe.held_out_pairs / len(text.pairs))
    chosen = set(random.Random(recipe.seed).sample(sources, max(1, round(share * len(sources)))))
    held = [pair for pair in text.pairs if pair.source in chosen]
    rest = [pair for pair in text.pairs if pair.source not in chosen]
    report = Report("Validation, held out of those", read=len(held))
    return Text(rest, text.report), Text(held, report)


def _sentences(text: Text) -> list[str]:
    return [sentence for pair in text.pairs for sentence in (pair.source, pair.target)]


def choose_recipe(given: Settings, text: Text, init: Description | None) -> Recipe:
    tokens = sum(1 + letters(pair.target) / LETTERS_A_TOKEN for pair in text.pairs)
    size = CorpusSize(tokens, minimum_size(_sentences(text)))
    return resolve(given, size, init.config if init else None)


def describe_new(recipe: Recipe, text: Text, source: str, target: str, threads: int) -> Description:
    tokenizer = learn_tokenizer(_sentences(text), recipe.vocab_size, threads)
    config = ModelConfig(len(tokenizer.target), **recipe.model)
    # A model fails on sentences much longer than any it saw, so those are better cut.
    longest = sorted((pair.source for pair in text.pairs), key=len)[-100:]
    seen = max(len(tokenizer.source.encode(sentence)) for sentence in longest)
    return Description(
        config, tokenizer, Task(source, {target: []}, min(max(64, seen), recipe.max_length))
    )


def describe_tuned(recipe: Recipe, init: Description, source: str, target: str) -> Description:
    config = replace(init.config, dropout=recipe.model["dropout"])
    return Description(config, init.tokenizer, init.task.directed(source, target))
