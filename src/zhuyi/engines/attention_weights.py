"""Both engines use this batching to give the cross-attention weights of given pairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from zhuyi.errors import NotFiniteError, require
from zhuyi.search.stepper import IdPair
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.store.weights import Floats

BATCH_TOKENS = 2048  # with padding; their keys and values are all held at once

Sentences = Sequence[Sequence[int]]
# Takes sources, the decoder's inputs and a decoder layer's index, and returns each pair's weights.
AttentionWeights = Callable[[Sentences, Sentences, int], list[Floats]]


def weights_in_batches(
    description: Description, compute: AttentionWeights, pairs: Iterable[IdPair]
) -> Iterator[Floats]:
    """Yield each pair's weights in the decoder layer that aligns best.

    In a deep decoder that is the last but one (Garg et al., 2019).
    """
    depth, start = description.config.decoder_layers, description.tokenizer.config.start
    layer = depth - 2 if depth > 3 else depth - 1
    for batch in _batches(pairs):
        inputs = [[start, *target[:-1]] for _, target in batch]
        for weights in compute([source for source, _ in batch], inputs, layer):
            if not np.isfinite(weights).all():
                raise NotFiniteError
            yield weights


def _batches(pairs: Iterable[IdPair]) -> Iterator[list[IdPair]]:
    batch, longest = list[IdPair](), 0
    for pair in pairs:
        shorter, longer = sorted(map(len, pair))
        require(shorter > 0 and longer <= MAX_LENGTH, "A side of a pair is empty or too long.")
        longest = max(longest, longer)
        if (len(batch) + 1) * longest > BATCH_TOKENS:
            yield batch
            batch, longest = [], longer
        batch.append(pair)
    if batch:
        yield batch
