"""Layers that spend no work on padding and are not swayed by it.

Training batches mix long and short windows, because a window's length says much about its class
and batch normalisation would learn wrong statistics from batches of one length. The padding is
avoided inside each batch: convolutions see real points only, and recurrent layers take the
batch in groups of similar length.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

_LENGTH_GROUPS = 4  # more groups leave less padding but make the matrix products too small


def real_steps(steps: Tensor, lengths: Tensor) -> Tensor:
    """(windows, points): True where a point is not padding."""
    return torch.arange(steps.shape[1], device=steps.device) < lengths[:, None]


def last_step(states: Tensor, lengths: Tensor) -> Tensor:
    """(windows, width): the state at each window's last real point."""
    return states[torch.arange(states.shape[0], device=states.device), lengths - 1]


def in_length_groups(
    encode: Callable[[Tensor, Tensor], Tensor], steps: Tensor, lengths: Tensor
) -> Tensor:
    """``encode(steps, lengths)``, computed on groups of windows cut to their longest."""
    # One call is quicker on a GPU, and batches for prediction come grouped already.
    if steps.device.type != "cpu" or not torch.is_grad_enabled():
        return encode(steps, lengths)
    order = lengths.argsort(stable=True)
    groups = [
        encode(steps[rows, : int(lengths[rows[-1]])], lengths[rows])
        for rows in order.chunk(_LENGTH_GROUPS)
    ]
    return torch.cat(groups)[order.argsort()]


class Packing:
    """A batch's real points laid end to end as (points, channels), with no padding between.

    With ``chunk``, every window is taken as separate runs of that many points.
    """

    def __init__(self, steps: Tensor, lengths: Tensor, chunk: int | None = None) -> None:
        window, position = real_steps(steps, lengths).nonzero().unbind(dim=1)
        self.points = steps[window, position]
        self.window, self.position = window, position
        follows = (position if chunk is None else position % chunk) > 0
        self.joined = follows[1:, None]  # whether points i and i + 1 are neighbours

    def with_neighbours(self, points: Tensor) -> Tensor:
        """(points, 3 * channels): the previous, own and next values, zero beyond either end."""
        joined = self.joined.to(points.dtype)
        previous = functional.pad(points[:-1] * joined, (0, 0, 1, 0))
        following = functional.pad(points[1:] * joined, (0, 0, 0, 1))
        return torch.cat([previous, points, following], dim=1)


def mean_by(points: Tensor, group: Tensor, groups: int) -> Tensor:
    """(groups, channels): the mean of each group's points, zero for an empty group."""
    counted = functional.pad(points.float(), (0, 1), value=1.0)
    sums = counted.new_zeros(groups, counted.shape[1])
    sums = sums.scatter_add(0, group[:, None].expand_as(counted), counted)
    return sums[:, :-1] / sums[:, -1:].clamp(min=1)


class ConvUnit(nn.Module):
    """A convolution of width 3, batch normalisation and ReLU, on packed points."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.kernel = nn.Linear(3 * inputs, outputs)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, points: Tensor, packing: Packing) -> Tensor:
        return torch.relu(self.norm(self.kernel(packing.with_neighbours(points))))
