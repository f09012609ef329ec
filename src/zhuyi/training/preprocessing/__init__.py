"""Preprocessing gives a corpus the form that the model sees in translating, and augments it."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.training.preprocessing.augmentation import Augmenter
from zhuyi.translation.examples import examples_of

VERSION = 1  # raise it when these results change, so that no cache serves the old ones


def preprocess(
    pairs: Iterable[Pair], options: CorpusOptions, rules_off: Collection[str] = ()
) -> Iterator[Pair]:
    """Yield the pairs as sentences with stand-ins, each with its pair's file and line."""
    for pair, copies in groupby(pairs):  # a weighted corpus repeats its pairs
        examples = examples_of(pair.source, pair.target, *options[:2], rules_off)
        for _ in copies:
            yield from (Pair(source, target, pair.file, pair.line) for source, target in examples)


def augment(
    pairs: Iterable[Pair], sample: list[Pair], rules_off: Collection[str] = ()
) -> Iterator[Pair]:
    """Yield the preprocessed `pairs`, some followed by changed copies that name no file."""
    augmenter = Augmenter([pair[:2] for pair in sample], rules_off)
    for pair in pairs:
        yield pair
        for source, target in augmenter.variants(pair.source, pair.target):
            yield Pair(source, target, "", 0)
