"""The paper's Adam and schedule (§5.3), and Muon, which learns more from each token."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import cast

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from zhuyi.training.gradients.steps import Step
from zhuyi.training.recipes.recipe import Recipe

# Against the usual 5, a step is 13% faster and 0.6 BLEU worse, an even trade. 2 loses 1.6 more.
NEWTON_SCHULZ_STEPS = 3


def learning_rate(recipe: Recipe, step: int, progress: float) -> float:
    """Return the rate for `step` (from 1), when the share `progress` of the budget is spent."""
    if recipe.schedule == "inverse_sqrt":  # equation 3, with its constant gathered into the peak
        share = step / recipe.warmup_steps
        return recipe.learning_rate * min(share, share**-0.5)
    if progress < recipe.warmup_share:
        return recipe.learning_rate * progress / recipe.warmup_share
    return recipe.learning_rate * max(0, 1 - progress) / (1 - recipe.warmup_share)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move the singular values of each matrix close to 1, by Newton-Schulz steps.

    The coefficients are those of Jordan et al. (2024). torch.optim.Muon does this one matrix at a
    time in bfloat16, which most CPUs only emulate.
    """
    tall = matrices.size(1) > matrices.size(2)
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for step in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        if step == 0:  # a closer bound on the largest singular value, which saves a step
            bound = gram.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
            x, gram = x.div_(bound.sqrt()), gram.div_(bound)
        factor = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        factor.diagonal(dim1=1, dim2=2).add_(3.4445)
        x = factor @ x
    return x.mT if tall else x


def _like_adam(matrices: Tensor) -> float:
    """Return the factor that makes Muon's updates as large as Adam's, so one rate serves both."""
    return 0.2 * math.sqrt(max(matrices.shape[1:]))


class Optimizer:
    """Adam for every parameter, or Muon for the layers' matrices and Adam for the rest."""

    def __init__(self, step: Step, recipe: Recipe) -> None:
        self._step, self._recipe = step, recipe
        by_shape: dict[torch.Size, list[str]] = defaultdict(list)
        for name, parameter in step.flat.parameters.items():
            if recipe.optimizer == "muon" and ".layers." in name and parameter.dim() == 2:
                by_shape[parameter.shape].append(name)
        # Matrices of one shape move together, in a stack for each worker.
        self._stacks = [
            (part, step.flat.weights.new_zeros(len(part), *shape))
            for shape, names in by_shape.items()
            for worker in range(step.workers)
            if (part := names[worker :: step.workers])
        ]
        self._stacks.sort(key=lambda stack: -stack[1].numel())
        self._momentum = {
            n: m for names, ms in self._stacks for n, m in zip(names, ms, strict=True)
        }
        self._adam = {
            name: {"exp_avg": torch.zeros_like(p), "exp_avg_sq": torch.zeros_like(p)}
            | {"step": p.new_zeros(())}
            for name, p in step.flat.parameters.items()
            if name not in self._momentum
        }
        self._adam_groups: dict[tuple[float, float], list[str]] = defaultdict(list)
        for name in self._adam:
            pace = recipe.embedding_rate if name.endswith("embedding.weight") else 1.0
            decay = recipe.weight_decay * (step.flat.parameters[name].dim() == 2)
            self._adam_groups[pace, decay].append(name)

    def step(self, rate: float) -> Tensor:
        """Update the weights if the gradient is finite, and return whether it was.

        The device decides that for itself, so that the host need not wait for it.
        """
        gradient = self._step.flat.gradient
        [norm] = self._step.run([lambda: gradient.dot(gradient).sqrt()])
        finite = norm.isfinite()
        clipped = (self._recipe.clip_norm / norm).clamp(max=1) if self._recipe.clip_norm else 1.0
        factor = torch.where(finite, clipped, 0.0)
        muon = self._native_muon if self._step.rounding_kernels else self._muon
        tasks = [partial(muon, *stack, rate * finite, factor) for stack in self._stacks]
        self._step.run([partial(self._adam_step, rate, factor), *tasks])
        return finite

    @torch.no_grad()
    def _adam_step(self, rate: float, factor: Tensor) -> None:
        """Take Adam's step by PyTorch's function, since its class takes seconds to import."""
        recipe, parameters = self._recipe, self._step.flat.parameters
        for (pace, weight_decay), names in self._adam_groups.items():
            adamw(
                [parameters[name] for name in names],
                self._gradients(names),
                [self._adam[name]["exp_avg"] for name in names],
                [self._adam[name]["exp_avg_sq"] for name in names],
                [],
                [self._adam[name]["step"] for name in names],
                fused=True,
                grad_scale=1 / factor,
                found_inf=(factor == 0).float(),
                amsgrad=False,
                beta1=recipe.adam_beta1,
                beta2=recipe.adam_beta2,
                lr=rate * pace,
                weight_decay=weight_decay,
                eps=recipe.adam_epsilon,
                maximize=False,
            )

    @torch.no_grad()
    def _muon(self, names: list[str], momentum: Tensor, rate: Tensor, factor: Tensor) -> None:
        recipe = self._recipe
        parameters: list[Tensor] = [self._step.flat.parameters[name] for name in names]
        gradients = torch.stack(self._gradients(names)).nan_to_num_().mul_(factor)
        momentum.mul_(torch.where(factor > 0, recipe.muon_momentum, 1.0)).add_(gradients)
        updates = orthogonalize(gradients.add_(momentum, alpha=recipe.muon_momentum))
        updates = updates.mul_(rate * _like_adam(momentum))
        torch._foreach_mul_(parameters, 1 - rate * recipe.weight_decay)
        torch._foreach_sub_(parameters, list(updates))

    def _native_muon(
        self, names: list[str], momentum: Tensor, rate: Tensor, factor: Tensor
    ) -> None:
        """Take Muon's step in 16-bit integers, which needs a third of the time of `_muon`."""
        recipe, parameters = self._recipe, self._step.flat.parameters
        if not factor:
            return
        factors = float(factor), recipe.muon_momentum
        pace, kept = float(rate) * _like_adam(momentum), 1 - float(rate) * recipe.weight_decay
        for name, gradient, own in zip(names, self._gradients(names), momentum, strict=True):
            arrays = parameters[name].detach().numpy(), gradient.numpy(), own.numpy()
            self._step.rounding_kernels.muon(*arrays, *factors, pace, kept, NEWTON_SCHULZ_STEPS)

    def _gradients(self, names: list[str]) -> list[Tensor]:
        return [cast(Tensor, self._step.flat.parameters[name].grad) for name in names]

    def state(self) -> dict[str, Tensor]:
        """Return the optimizer's tensors, each named `kind/parameter`."""
        state = {f"momentum/{name}": momentum for name, momentum in self._momentum.items()}
        for name, kinds in self._adam.items():
            state |= {f"{kind}/{name}": tensor for kind, tensor in kinds.items()}
        return state

    def restore(self, saved: Mapping[str, Tensor]) -> None:
        state = self.state()
        for key, tensor in saved.items():
            state[key].copy_(tensor)
