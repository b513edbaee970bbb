"""Kernel ridge regression from a vessel's features to the types that vessels like it declare."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.vessels.ensemble.features import Floats32
from wakeline.vessels.observations import feature_groups

# Each group's part in the squared distance between two vessels, per standard deviation.
_GROUP_WEIGHTS = {"day": 0.15, "window": 0.15, "timing": 0.1, "hull": 0.25, "position": 0.05}
_FARTHEST_DEVIATIONS = 3.0
_RIDGE = 0.3


@dataclass(frozen=True)
class Likeness:
    centre: Floats32
    deviation: Floats32
    examples: NDArray[np.float16]  # the features of the vessels learned from

    @classmethod
    def of(cls, typical: NDArray[np.float16], examples: NDArray[np.float16]) -> Self:
        """`typical` vessels, whether or not they declare a type, set the scale of each feature."""
        known = np.ma.masked_invalid(typical.astype(np.float32))
        centre, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0) + 1e-3
        return cls(centre.astype(np.float32), deviation.astype(np.float32), examples)

    def kernel(self, features: NDArray[np.float16]) -> Floats32:
        """(vessels, examples), from 1 for the same features down towards 0."""
        own, theirs = self._scaled(features), self._scaled_examples
        squares: Floats32 = own @ (-2 * theirs.T)
        squares += np.einsum("ij,ij->i", own, own)[:, None]
        squares += np.einsum("ij,ij->i", theirs, theirs)
        distances = np.sqrt(squares.clip(0, None, squares), squares)
        return np.exp(np.negative(distances, distances), distances)

    def regressions(self, targets: list[Floats], folds: Ints) -> Iterator[tuple[Floats, Floats]]:
        """For each fold in turn, the fit to its `targets` on the examples of the other folds.

        Yields the coefficients, and what the fit without each example says of that example. One
        inverse serves all: leaving rows out of it is a Schur complement.
        """
        kernel = self.kernel(self.examples).astype(np.float64)
        np.fill_diagonal(kernel, 1 + _RIDGE)
        inverse = np.linalg.inv(kernel)
        for fold, target in enumerate(targets):
            out = folds == fold
            theirs = inverse[out]
            across = (np.linalg.inv(theirs[:, out]) @ theirs).T
            whole = inverse @ (target * ~out[:, None])
            coefficients = (whole - across @ whole[out]) * ~out[:, None]
            diagonal = inverse.diagonal() - np.einsum("ij,ji->i", across, theirs)
            yield coefficients, target - coefficients / np.where(out, 1, diagonal)[:, None]

    @cached_property
    def _scaled_examples(self) -> Floats32:
        return self._scaled(self.examples)

    def _scaled(self, features: NDArray[Any]) -> Floats32:
        groups = feature_groups()
        weights = np.sqrt([_GROUP_WEIGHTS.get(g, 0) / groups.count(g) for g in groups], dtype="f")
        standard = np.nan_to_num((features.astype(np.float32) - self.centre) / self.deviation)
        return np.asarray(standard.clip(-_FARTHEST_DEVIATIONS, _FARTHEST_DEVIATIONS) * weights)
