"""Moving models in and out of PyTorch, and onto a device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError
from zhuyi.model import Transformer
from zhuyi.weights import Floats


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        message = f"Cannot use the device '{name}': {cause}. Try cpu, or cuda with an NVIDIA GPU."
        raise ZhuyiError(message) from error
    return device


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
