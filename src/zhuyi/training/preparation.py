"""From raw pairs to all that the loop needs: a recipe, a tokenizer and token ids."""

import hashlib
import logging
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace

from zhuyi.config import ModelConfig
from zhuyi.corpus.cleaning import Report, clean, letters
from zhuyi.corpus.pairs import Corpora, Pair, Reading
from zhuyi.corpus.readers import read_pairs
from zhuyi.corpus.survey import Survey
from zhuyi.corpus.tokens import TokenStore, tokenize
from zhuyi.errors import require
from zhuyi.store import MAX_LENGTH, Description, Task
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

    def tokenize(self, description: Description) -> TokenStore:
        tokenizer, task = description.tokenizer, description.task
        store = tokenize(self.pairs, tokenizer, task.targets[task.target])
        unspelled = store.source.containing(tokenizer.source.unknown)
        unspelled |= store.target.containing(tokenizer.target.unknown)
        if unspelled.any():
            first = self.pairs[unspelled.argmax()]
            logging.getLogger("zhuyi").warning(
                f"{unspelled.sum():,} pairs have characters that the vocabulary cannot spell, so "
                f"the model cannot learn them. The first is {first.file} line {first.line}"
            )
        return store


def read_texts(
    corpus: Corpora, valid: Corpora | None, reading: Reading, max_letters: int
) -> tuple[Text, Text | None]:
    def read(name: str, pairs: Iterable[Pair]) -> Text:
        report = Report(name)
        return Text(list(clean(pairs, report, max_letters)), report)

    pairs = read_pairs(corpus, reading)
    held = None if valid is None else read("Validation", read_pairs(valid, reading))
    text, survey = read("Corpus", pairs), Survey(reading, held.pairs if held else [])
    for pair in text.pairs:
        survey.add(pair)
    survey.warn()
    return text, held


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
        config, tokenizer, Task(source, {target: []}, min(max(64, seen), MAX_LENGTH // 2))
    )


def describe_tuned(recipe: Recipe, init: Description, source: str, target: str) -> Description:
    config = replace(init.config, dropout=recipe.model["dropout"])
    return Description(config, init.tokenizer, init.task.directed(source, target))
