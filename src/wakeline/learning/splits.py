"""Splits that keep each vessel on one side, and class balancing.

``vessels`` holds any sortable id for each example and ``labels`` its class, from 0. Passing
``np.arange(n)`` as ``vessels`` gives the papers' random split.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

ClassNumbers = NDArray[np.integer[Any]]  # each example's class, from 0


def vessel_folds(
    vessels: NDArray[Any], labels: ClassNumbers, folds: int, seed: int = 0
) -> NDArray[np.int64]:
    """The fold of each example, with every class's vessels dealt evenly over the folds."""
    vessel_of, classes, rank = _shuffle_vessels(vessels, labels, seed)
    sizes = np.bincount(classes)
    # Each class deals on from where the last one stopped, so small classes leave no fold empty.
    dealt_before = np.cumsum(sizes) - sizes
    fold: NDArray[np.int64] = (rank + dealt_before[classes]) % folds
    return fold[vessel_of]


def hold_out(
    vessels: NDArray[Any], labels: ClassNumbers, share: float = 0.2, seed: int = 0
) -> NDArray[np.bool_]:
    """Mark the examples of ``share`` of each class's vessels.

    A class with two vessels or more is on both sides; a class with one is never held out.
    """
    vessel_of, classes, rank = _shuffle_vessels(vessels, labels, seed)
    sizes = np.bincount(classes)
    quota = np.minimum(np.maximum(np.round(share * sizes), 1), sizes - 1)
    held: NDArray[np.bool_] = rank < quota[classes]
    return held[vessel_of]


def limit_vessels(
    vessels: NDArray[Any], labels: ClassNumbers, most: int, seed: int = 0
) -> NDArray[np.bool_]:
    """Mark the examples of at most ``most`` randomly chosen vessels of each class."""
    vessel_of, _, rank = _shuffle_vessels(vessels, labels, seed)
    return (rank < most)[vessel_of]


def undersample(labels: ClassNumbers, seed: int = 0) -> NDArray[np.bool_]:
    """Mark as many examples of each class as the rarest class has."""
    sizes = np.bincount(labels)
    rarest = int(sizes[sizes > 0].min(initial=len(labels)))
    return limit_vessels(np.arange(len(labels)), labels, rarest, seed)


def balanced_weights(
    labels: ClassNumbers, shares: NDArray[Any] | None = None
) -> NDArray[np.float64]:
    """A weight for each example, averaging 1, that gives every class the same total.

    Within a class the weights are equal, or in proportion to ``shares``.
    """
    sizes = np.bincount(labels, shares)
    weights: NDArray[np.float64] = len(labels) / (np.count_nonzero(sizes) * sizes[labels])
    return weights if shares is None else weights * shares


def _shuffle_vessels(
    vessels: NDArray[Any], labels: ClassNumbers, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Each example's vessel, then each vessel's class and its random rank within that class."""
    ids, vessel_of = np.unique(vessels, return_inverse=True)
    # A vessel seen in several classes (routes) counts for its rarest, which needs it most.
    by_rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    classes = np.full(len(ids), len(by_rarity), dtype=np.int64)
    np.minimum.at(classes, vessel_of, by_rarity[labels])
    order = np.lexsort((np.random.default_rng(seed).random(len(ids)), classes))
    rank = np.empty(len(ids), dtype=np.int64)
    rank[order] = np.arange(len(ids)) - np.searchsorted(classes[order], classes[order])
    return vessel_of, classes, rank
