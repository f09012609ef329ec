"""A model's parameters end to end in one tensor, and their gradients in another."""

import torch
from torch import Tensor, nn


class Flat:
    """Makes a model's parameters and gradients views of two tensors, `weights` and `gradient`.

    One operation can then reach them all. Matrices come before vectors, each in the model's order,
    so an attention's W_Q, W_K and W_V are neighbours, and so are their biases.
    """

    def __init__(self, model: nn.Module) -> None:
        self.parameters = dict(sorted(model.named_parameters(), key=lambda item: -item[1].dim()))
        self.weights = torch.cat([p.detach().flatten() for p in self.parameters.values()])
        self.gradient = torch.zeros_like(self.weights)
        self._places, start = {}, 0
        for name, parameter in self.parameters.items():
            self._places[name] = start, start + parameter.numel()
            start += parameter.numel()
            parameter.data = self.view(self.weights, name)
            parameter.grad = self.view(self.gradient, name)

    def view(self, whole: Tensor, first: str, last: str | None = None) -> Tensor:
        """Return the part of `whole` for the parameter `first`, or for `first` to `last`."""
        part = whole[self._places[first][0] : self._places[last or first][1]]
        return part.view(-1, *self.parameters[first].shape[1:])
