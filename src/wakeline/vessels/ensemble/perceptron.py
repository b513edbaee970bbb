"""The ensemble's networks. Importing this needs PyTorch."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_HIDDEN = (128, 128, 128)
_HIDDEN_NOISE = 0.65  # as strong as a dropout of 0.3, and quicker to draw


class Perceptron(nn.Module):
    """From features to logits. A NaN counts as the feature's mean.

    In training, each standardised feature gets Gaussian noise of the size given in `noise`.
    """

    mean: Tensor
    scale: Tensor
    noise: Tensor

    def __init__(
        self,
        mean: Tensor,
        deviation: Tensor,
        noise: Tensor,
        classes: int,
        hidden: Sequence[int] = _HIDDEN,
        hidden_noise: float = _HIDDEN_NOISE,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.where(deviation > 1e-3, 1 / deviation, 0))
        self.register_buffer("noise", noise)
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise((len(mean), *hidden)))
        self.head = nn.Linear(hidden[-1], classes)
        self.hidden_noise = hidden_noise

    def forward(self, features: Tensor) -> Tensor:
        values = ((features - self.mean) * self.scale).clamp(-5, 5)
        values = torch.where(features.isnan(), 0, values)
        if self.training:
            values = values + self.noise * torch.randn_like(values)
        for layer in self.hidden:
            values = nn.functional.silu(layer(values))
            if self.training:
                values = values * torch.empty_like(values).normal_(1, self.hidden_noise)
        logits: Tensor = self.head(values)
        return logits


class Average(nn.Module):
    """The mean logits of perceptrons."""

    def __init__(self, members: Sequence[Perceptron]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features) for member in self.members]).mean(dim=0)
