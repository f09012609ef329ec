"""Moving weights into and out of a PyTorch model's parameters."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from zhuyi.config import ModelConfig
from zhuyi.model import Transformer
from zhuyi.store.weights import Floats


def weights_of(model: Transformer) -> dict[str, Floats]:
    """Return a copy of each parameter. Tied ones appear once."""
    return {name: p.detach().float().cpu().numpy().copy() for name, p in model.named_parameters()}


@torch.no_grad()
def set_weights(model: Transformer, read: Callable[[str], Floats]) -> None:
    for name, parameter in model.named_parameters():
        parameter.copy_(torch.from_numpy(read(name)))


class _Uninitialized(TorchFunctionMode):
    """A mode that skips the random filling of parameters, so their memory is never touched."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if function.__name__ in ("uniform_", "normal_", "kaiming_uniform_"):
            return arguments[0] if arguments else options["tensor"]
        return function(*arguments, **options or {})


def load_transformer(
    config: ModelConfig,
    read: Callable[[str], Floats],
    device: torch.device | str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> Transformer:
    """Return a model with the weights of `read`, taken one at a time, and no random draws."""
    with _Uninitialized():
        model = Transformer(config)
    for name, parameter in model.named_parameters():
        parameter.data = torch.from_numpy(read(name)).to(device, dtype, copy=True)
    return model.to(device, dtype).eval()
