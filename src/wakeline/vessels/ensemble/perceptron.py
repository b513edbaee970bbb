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

    def __init__(self, mean: Tensor, deviation: Tensor, noise: Tensor, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.where(deviation > 1e-3, 1 / deviation, 0))
        self.register_buffer("noise", noise)
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise((len(mean), *_HIDDEN)))
        self.head = nn.Linear(_HIDDEN[-1], classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.from_standard(self.standardise(features))

    def standardise(self, features: Tensor) -> Tensor:
        values = ((features - self.mean) * self.scale).clamp(-5, 5)
        return torch.where(features.isnan(), 0, values)

    def from_standard(self, values: Tensor) -> Tensor:
        if self.training:
            values = values + self.noise * torch.randn_like(values)
        for layer in self.hidden:
            values = nn.functional.silu(layer(values))
            if self.training:
                values = values * torch.empty_like(values).normal_(1, _HIDDEN_NOISE)
        logits: Tensor = self.head(values)
        return logits


class Average(nn.Module):
    """The mean logits of perceptrons that share one standardisation."""

    def __init__(self, members: Sequence[Perceptron]) -> None:
        super().__init__()
        self.members = members
        self.registered = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        values = self.members[0].standardise(features)
        return torch.stack([member.from_standard(values) for member in self.members]).mean(dim=0)
