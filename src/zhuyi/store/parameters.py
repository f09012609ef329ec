"""Moving weights into and out of a PyTorch model's parameters."""

from collections.abc import Callable

import torch

from zhuyi.config import ModelConfig
from zhuyi.model import Transformer
from zhuyi.store.weights import Floats


def weights_of(model: Transformer) -> dict[str, Floats]:
    """A copy of each parameter. Tied ones appear once."""
    return {name: p.detach().float().cpu().numpy().copy() for name, p in model.named_parameters()}


@torch.no_grad()
def set_weights(model: Transformer, read: Callable[[str], Floats]) -> None:
    for name, parameter in model.named_parameters():
        parameter.copy_(torch.from_numpy(read(name)))


def load_transformer(config: ModelConfig, read: Callable[[str], Floats]) -> Transformer:
    with torch.random.fork_rng(devices=[]):  # loading leaves the caller's random numbers alone
        model = Transformer(config)
    set_weights(model, read)
    return model.eval()
