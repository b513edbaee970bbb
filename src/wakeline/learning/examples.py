"""What a network learns from and how, as plain arrays and settings that need no PyTorch."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wakeline.learning.splits import ClassNumbers

Inputs = tuple[NDArray[Any], ...]


@dataclass(frozen=True)
class Examples:
    """A network's arguments, one row an example, and the class of each.

    With ``padded``, ``inputs[0]`` is (examples, steps, features) and ``inputs[1]`` holds each
    example's real steps; batches then leave out the padding that none of their examples needs.
    ``weights`` scale each example's loss, as from ``splits.balanced_weights``.
    """

    inputs: Inputs
    labels: ClassNumbers
    weights: NDArray[np.floating[Any]] | None = None
    padded: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> Examples:
        """The examples at these indices, or under this mask."""
        weights = None if self.weights is None else self.weights[rows]
        inputs = tuple(values[rows] for values in self.inputs)
        return Examples(inputs, self.labels[rows], weights, self.padded)


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are the vessel-type paper's.

    ``patience`` is the number of epochs without a better validation loss that ends training,
    and the best epoch's weights are kept; with None every epoch runs and the last are kept.
    ``max_steps`` caps the batches of the whole run. ``one_cycle`` warms up to ``learning_rate``
    and anneals to zero. ``bfloat16`` takes effect only on hardware that computes in it.
    ``resample`` draws examples in proportion to their weights in place of scaling their loss,
    which spends fewer batches on a class that outnumbers the rest.
    """

    optimiser: Literal["adam", "adamw", "radam"] = "adam"
    learning_rate: float = 1e-4
    weight_decay: float = 0.0
    schedule: Literal["constant", "one_cycle"] = "constant"
    batch_size: int = 256
    epochs: int = 200
    patience: int | None = 10
    max_steps: int | None = None
    bfloat16: bool = False
    resample: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Epoch:
    """One line of the training history. ``steps`` counts batches since the start."""

    epoch: int
    steps: int
    loss: float
    accuracy: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


def batch_of(inputs: Inputs, rows: NDArray[np.int64], padded: bool) -> Inputs:
    """Those rows of every input; when ``padded``, cut to the longest of them."""
    if not padded:
        return tuple(values[rows] for values in inputs)
    steps, lengths, *others = inputs
    return steps[rows, : lengths[rows].max()], *(values[rows] for values in (lengths, *others))
