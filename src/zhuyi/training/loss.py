"""Cross-entropy with label smoothing (§5.4)."""

from collections.abc import Iterable

import torch
from torch import Tensor

from zhuyi.model import Transformer
from zhuyi.training.batches import Batch


def summed_loss(model: Transformer, batch: Batch, label_smoothing: float) -> Tensor:
    memory = model.encode(batch.source, batch.source_mask)
    x = model.decode(batch.target, memory, batch.source_mask)
    logits = model.output(x[batch.target_mask])  # padding never reaches the largest matrix
    return torch.nn.functional.cross_entropy(
        logits, batch.labels, reduction="sum", label_smoothing=label_smoothing
    )


@torch.no_grad()
def validation_loss(model: Transformer, batches: Iterable[Batch]) -> float:
    """Nats for each target token, without dropout or smoothing."""
    model.eval()
    sums = [(summed_loss(model, batch, 0.0).item(), len(batch.labels)) for batch in batches]
    model.train()
    return sum(loss for loss, _ in sums) / sum(tokens for _, tokens in sums)
