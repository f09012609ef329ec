"""The paper's Adam and schedule (§5.3), and Muon, which learns more from each token."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from zhuyi.model import Transformer
from zhuyi.training.recipe import Recipe


def learning_rate(recipe: Recipe, step: int, progress: float) -> float:
    """The rate for a step, counted from 1, taken when `progress` of the budget is spent."""
    if recipe.schedule == "inverse_sqrt":  # equation 3, with its constant gathered into the peak
        share = step / recipe.warmup_steps
        return recipe.learning_rate * min(share, share**-0.5)
    if progress < recipe.warmup_share:
        return recipe.learning_rate * progress / recipe.warmup_share
    return recipe.learning_rate * max(0, 1 - progress) / (1 - recipe.warmup_share)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move every singular value of each matrix close to 1, by five Newton-Schulz steps.

    The coefficients are those of Jordan et al. (2024). torch.optim.Muon does this one matrix at a
    time in bfloat16, which most CPUs only emulate.
    """
    tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445
        )
    return x.mT if tall else x


class Optimizer:
    """Adam for every parameter, or Muon for the layers' matrices and Adam for the rest."""

    def __init__(self, model: Transformer, recipe: Recipe) -> None:
        self._recipe = recipe
        self._by_shape: dict[torch.Size, dict[str, Tensor]] = defaultdict(dict)
        self._momentum: dict[str, Tensor] = {}
        self._adam_parameters: dict[str, Tensor] = {}
        for name, parameter in model.named_parameters():
            if recipe.optimizer == "muon" and ".layers." in name and parameter.dim() == 2:
                self._by_shape[parameter.shape][name] = parameter
                self._momentum[name] = torch.zeros_like(parameter)
            else:
                self._adam_parameters[name] = parameter
        parameters = self._adam_parameters.values()
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.dim() == 2]},
            {"params": [p for p in parameters if p.dim() < 2], "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(
            groups,
            betas=(recipe.adam_beta1, recipe.adam_beta2),
            eps=recipe.adam_epsilon,
            weight_decay=recipe.weight_decay,
            fused=True,
        )

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate
        self._adam.step()
        beta = self._recipe.muon_momentum
        for shape, parameters in self._by_shape.items():
            nesterov = [
                p.grad.add(self._momentum[name].mul_(beta).add_(p.grad), alpha=beta)  # type: ignore[union-attr,arg-type]
                for name, p in parameters.items()
            ]
            # This makes updates as large as Adam's, so that one rate serves both.
            scale = 0.2 * math.sqrt(max(shape))
            updates = orthogonalize(torch.stack(nesterov))
            for parameter, update in zip(parameters.values(), updates, strict=True):
                parameter.mul_(1 - rate * self._recipe.weight_decay).sub_(
                    update, alpha=rate * scale
                )

    def state(self) -> dict[str, Tensor]:
        """Tensors named `kind/parameter`."""
        state = {f"momentum/{name}": momentum for name, momentum in self._momentum.items()}
        for name, parameter in self._adam_parameters.items():
            state |= {
                f"{kind}/{name}": x for kind, x in self._adam.state.get(parameter, {}).items()
            }
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for key, tensor in state.items():
            kind, name = key.split("/")
            if kind == "momentum":
                self._momentum[name].copy_(tensor)
            else:
                parameter = self._adam_parameters[name]
                self._adam.state[parameter][kind] = tensor.to(parameter.device, copy=True)
