"""The paper's three baselines. It gives no sizes for them, so these are reconstructions."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from wakeline.vessels.networks import FEATURES
from wakeline.vessels.networks.layers import (
    ConvUnit,
    Packing,
    in_length_groups,
    last_step,
    mean_by,
)


class ConvStack(nn.Module):
    """Convolution units in a row, through the given widths."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.units = nn.ModuleList(ConvUnit(*pair) for pair in pairwise(widths))

    def forward(self, packing: Packing) -> Tensor:
        points = packing.points
        for unit in self.units:
            points = unit(points, packing)
        return points


class FishNet(nn.Module):
    """Three convolution blocks, averaged over the window."""

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.convolutions = ConvStack(inputs, 32, 64, 128)
        self.head = _head(128, classes)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        packing = Packing(steps, lengths)
        points = self.convolutions(packing)
        logits: Tensor = self.head(mean_by(points, packing.window, steps.shape[0]))
        return logits


class PartitionedGru(nn.Module):
    """pGRU: each input's range is cut into bins with weights of their own, then a two-layer GRU."""

    def __init__(self, inputs: int, classes: int, bins: int = 50, width: int = 64) -> None:
        super().__init__()
        self.bins = bins
        self.slope = nn.Embedding(inputs * bins, 8)
        self.intercept = nn.Embedding(inputs * bins, 8)
        self.gru = nn.GRU(inputs * 8, width, num_layers=2, batch_first=True)
        self.head = _head(width, classes)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        logits: Tensor = self.head(in_length_groups(self._encode, steps, lengths))
        return logits

    def _encode(self, steps: Tensor, lengths: Tensor) -> Tensor:
        # Derived inputs, which follow the paper's five, lie mostly between -2 and 2.
        unit = torch.cat(
            [steps[..., : len(FEATURES)], steps[..., len(FEATURES) :] / 4 + 0.5], dim=2
        )
        first_bin = torch.arange(steps.shape[2], device=steps.device) * self.bins
        bins = first_bin + (unit * self.bins).long().clamp(0, self.bins - 1)
        activations = torch.tanh(self.slope(bins) * steps[..., None] + self.intercept(bins))
        return last_step(self.gru(activations.flatten(2))[0], lengths)


class CnnLstm(nn.Module):
    """One CNN summarises each chunk of ten points, and an LSTM reads the chunks in order."""

    def __init__(self, inputs: int, classes: int, chunk: int = 10) -> None:
        super().__init__()
        self.chunk = chunk
        self.convolutions = ConvStack(inputs, 32, 64)
        self.lstm = nn.LSTM(64, 128, batch_first=True)
        self.head = _head(128, classes)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        packing = Packing(steps, lengths, self.chunk)
        windows, most = steps.shape[0], (steps.shape[1] + self.chunk - 1) // self.chunk
        chunk_of_point = packing.window * most + packing.position // self.chunk
        chunks = mean_by(self.convolutions(packing), chunk_of_point, windows * most)
        states = self.lstm(chunks.reshape(windows, most, self.lstm.input_size))[0]
        logits: Tensor = self.head(last_step(states, (lengths + self.chunk - 1) // self.chunk))
        return logits


def _head(width: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, classes))
