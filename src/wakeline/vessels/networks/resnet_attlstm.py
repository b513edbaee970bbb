"""ResNet1D-AttLSTM: residual convolutions beside an LSTM with attention, fused by a perceptron."""

import torch
from torch import Tensor, nn

from wakeline.errors import WakelineError
from wakeline.vessels.networks import Scheme
from wakeline.vessels.networks.layers import (
    ConvUnit,
    Packing,
    in_length_groups,
    last_step,
    mean_by,
    real_steps,
)


class ResidualBlock(nn.Module):
    """The paper's Equation 1, with a ReLU on both sides of the addition.

    Where the widths differ the shortcut is a linear projection, on which the paper is silent.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = ConvUnit(inputs, outputs)
        self.second = ConvUnit(outputs, outputs)
        self.shortcut = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)

    def forward(self, points: Tensor, packing: Packing) -> Tensor:
        return torch.relu(self.second(self.first(points, packing), packing) + self.shortcut(points))


class ResNet1d(nn.Module):
    """A stem and residual blocks, averaged over each window's real points."""

    def __init__(self, scheme: Scheme, inputs: int) -> None:
        super().__init__()
        self.width = scheme.block_width
        self.stem = ConvUnit(inputs, scheme.stem_width)
        self.blocks = nn.ModuleList(
            ResidualBlock(self.width if index else scheme.stem_width, self.width)
            for index in range(scheme.blocks)
        )

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        packing = Packing(steps, lengths)
        points = self.stem(packing.points, packing)
        for block in self.blocks:
            points = block(points, packing)
        return mean_by(points, packing.window, steps.shape[0])


class LastStepAttention(nn.Module):
    """Multi-head self-attention's output at the last real step, the only one the paper uses.

    With a single query, the embedding and the key and value projections fold into that query
    and its result, so no step is ever projected: the cost per step falls from about
    ``4 * width**2`` to ``2 * heads * inputs``. Heads that do not divide the width round down.
    """

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        inner = heads * self.head_width
        self.embed = nn.Linear(inputs, width)
        self.query = nn.Linear(width, inner)
        self.key = nn.Linear(width, inner, bias=False)  # softmax would cancel a bias
        self.value = nn.Linear(width, inner)
        self.output = nn.Linear(inner, width)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        per_head = (self.heads, self.head_width)
        query = self.query(self.embed(last_step(states, lengths))).reshape(-1, *per_head)
        to_key = (self.key.weight @ self.embed.weight).reshape(*per_head, -1)
        to_value = (self.value.weight @ self.embed.weight).reshape(*per_head, -1)

        probe = (query.transpose(0, 1) @ to_key).transpose(0, 1) * self.head_width**-0.5
        scores = probe @ states.transpose(1, 2)  # (windows, heads, steps)
        scores = scores.masked_fill(~real_steps(states, lengths)[:, None], -torch.inf)
        attended = scores.softmax(dim=2) @ states  # (windows, heads, inputs)
        values = (attended.transpose(0, 1) @ to_value.transpose(1, 2)).transpose(0, 1)
        # The attention weights sum to one, so the biases pass through them unchanged.
        result: Tensor = self.output(values.flatten(1) + self.value(self.embed.bias))
        return result


class AttLstm(nn.Module):
    """An LSTM, read at the last real step either directly or through attention."""

    def __init__(self, scheme: Scheme, inputs: int) -> None:
        super().__init__()
        self.width = scheme.attention_width if scheme.heads else scheme.lstm_width
        self.lstm = nn.LSTM(inputs, scheme.lstm_width, scheme.lstm_layers, batch_first=True)
        self.read = (
            LastStepAttention(scheme.lstm_width, self.width, scheme.heads)
            if scheme.heads
            else last_step
        )

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        return in_length_groups(self._encode, steps, lengths)

    def _encode(self, steps: Tensor, lengths: Tensor) -> Tensor:
        return self.read(self.lstm(steps)[0], lengths)


class ResNetAttLstm(nn.Module):
    """The whole network. Its hidden layers are twice and once the fused features' width."""

    def __init__(self, scheme: Scheme, inputs: int, classes: int) -> None:
        super().__init__()
        branches: list[ResNet1d | AttLstm] = []
        if scheme.blocks:
            branches.append(ResNet1d(scheme, inputs))
        if scheme.lstm_layers:
            branches.append(AttLstm(scheme, inputs))
        if not branches:
            raise WakelineError("A scheme needs at least one residual block or LSTM layer.")
        self.branches = nn.ModuleList(branches)
        fused = sum(branch.width for branch in branches)
        self.head = nn.Sequential(
            nn.Dropout(scheme.dropout),
            nn.Linear(fused, 2 * fused),
            nn.ReLU(),
            nn.Linear(2 * fused, fused),
            nn.ReLU(),
            nn.Linear(fused, classes),
        )

    def features(self, steps: Tensor, lengths: Tensor) -> Tensor:
        return torch.cat([branch(steps, lengths) for branch in self.branches], dim=1)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(steps, lengths))
        return logits
