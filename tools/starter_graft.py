"""A model with a vocabulary for other languages, for a starter of those to begin from."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.store.description import Description
from zhuyi.store.folder import open_model, save_model
from zhuyi.subwords.learning import learn_tokenizer
from zhuyi.training.preprocessing import preprocess

SAMPLE = 120_000  # pairs that the vocabulary is learned from
EMBEDDING = "target_embedding.weight"


def graft(parent: Path, corpus: Path, reading: CorpusOptions, out: Path) -> None:
    """The layers stay. A new piece begins between the old ones that spell it."""
    description, stored = open_model(parent)
    weights, old = {name: stored.read(name) for name in stored.shapes}, description.tokenizer.target
    pairs = random.Random(0).sample([*read_pairs(corpus, reading)], SAMPLE)
    sentences = [side for pair in preprocess(pairs, reading) for side in pair[:2]]
    tokenizer = learn_tokenizer(sentences, description.config.vocab_size, 1)
    table, rows = weights[EMBEDDING], []
    ids = {piece: token for token, piece in enumerate(old.pieces(len(old)))}
    noise = np.random.default_rng(0).normal(0, table.std() / 2, table.shape)
    for token, piece in enumerate(tokenizer.target.pieces(len(tokenizer.target))):
        parts = _longest_first(piece, ids) or [old.unknown]
        rows.append(table[ids[piece]] if piece in ids else table[parts].mean(0) + noise[token])
    weights[EMBEDDING] = np.array(rows, np.float32)
    config = replace(description.config, vocab_size=len(rows), source_vocab_size=len(rows))
    save_model(out, Description(config, tokenizer, description.task), weights, "")


def _longest_first(text: str, ids: dict[str, int]) -> list[int]:
    parts = []
    while text:
        size = next((n for n in range(len(text), 0, -1) if text[:n] in ids), 0)
        parts += [ids[text[:size]]] if size else []
        text = text[size or 1 :]
    return parts
