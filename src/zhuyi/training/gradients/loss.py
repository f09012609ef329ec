"""What training minimises, in plain PyTorch: cross-entropy with label smoothing (§5.4)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zhuyi.corpus.tokens import Ids, Rows
from zhuyi.model import Transformer
from zhuyi.store.weights import Floats
from zhuyi.training.gradients.batches import Batch


class Candidates(NamedTuple):
    """A sample of the vocabulary that stands for all of it in the softmax (Jean et al., 2015)."""

    pieces: Rows
    log_weights: Floats  # added to their logits: how many pieces each stands for
    labels: Ids  # as places in `pieces`


class Objective(NamedTuple):
    smoothing: float = 0.0
    chances: Floats | None = None  # each piece's chance to be sampled; None is the full softmax

    def candidates(self, labels: Ids, random: np.random.Generator) -> Candidates | None:
        if self.chances is None:
            return None
        chances = self.chances.copy()
        chances[labels] = 1
        pieces = np.flatnonzero(random.random(len(chances)) < chances)
        places = pieces.searchsorted(labels).astype(np.int32)
        return Candidates(pieces, -np.log(chances[pieces]), places)


def sampling_chances(ids: Ids, vocab_size: int) -> Floats:
    """Return each piece's chance to be a candidate: 1 if it is one token in 4,000 or more."""
    sample = ids[:: 1 + len(ids) // 5_000_000]
    shares = np.bincount(sample, minlength=vocab_size) / len(sample)
    return np.clip(4000 * shares, 1 / 8, 1).astype(np.float32)


def summed_loss(
    model: Transformer, batch: Batch, objective: Objective, random: np.random.Generator
) -> Tensor:
    """Return the batch's summed cross-entropy, without waiting for the device."""
    device = model.output.weight.device

    def placed(array: np.ndarray) -> Tensor:
        tensor, cuda = torch.from_numpy(array), device.type == "cuda"
        return (tensor.pin_memory() if cuda else tensor).to(device, non_blocking=cuda)

    source, source_mask = map(placed, batch.source.padded())
    target, target_mask = batch.target.padded()
    x = model.decode(placed(target), model.encode(source, source_mask), source_mask)
    # Padding never reaches the largest matrix.
    x = x.flatten(0, 1).index_select(0, placed(np.flatnonzero(target_mask)))
    if sample := objective.candidates(batch.labels.ids, random):
        pieces, bias = placed(sample.pieces), placed(sample.log_weights)
        bias = bias if model.output.bias is None else bias + model.output.bias[pieces]
        logits = torch.nn.functional.linear(x, model.output.weight[pieces], bias)
    else:
        logits = model.output(x)
    labels = placed(sample.labels if sample else batch.labels.ids).long()
    return torch.nn.functional.cross_entropy(
        logits, labels, reduction="sum", label_smoothing=objective.smoothing
    )
