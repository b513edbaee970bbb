"""Scores of a classifier, all derived from its confusion matrix, and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.learning.splits import ClassNumbers, balanced_weights

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """``confusion[i, j]`` counts examples of ``classes[i]`` predicted as ``classes[j]``.

    A score with nothing to count, such as the recall of an absent class, is NaN.
    """

    classes: tuple[str, ...]
    confusion: NDArray[np.int64]

    @classmethod
    def of(cls, truth: ClassNumbers, predicted: ClassNumbers, classes: Sequence[str]) -> Scores:
        """Compare two arrays of indices into ``classes``."""
        size = len(classes)
        cells = np.bincount(truth.astype(np.int64) * size + predicted, minlength=size * size)
        return cls(tuple(classes), cells.reshape(size, size))

    @property
    def support(self) -> NDArray[np.int64]:
        """Examples of each class."""
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def accuracy(self) -> float:
        return float(_ratio(self.confusion.trace(), self.confusion.sum()))

    @property
    def balanced_accuracy(self) -> float:
        """Mean recall of the classes that occur."""
        return float(_ratio(np.nansum(self.recall), np.count_nonzero(self.support)))

    @property
    def precision(self) -> Floats:
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recall(self) -> Floats:
        return _ratio(self.confusion.diagonal(), self.support)

    @property
    def f1(self) -> Floats:
        return _ratio(2 * self.confusion.diagonal(), self.support + self.confusion.sum(axis=0))

    def per_class(self) -> pl.DataFrame:
        """One row a class: ``class, support, precision, recall, f1``, with null for NaN."""
        columns = {name: getattr(self, name) for name in ("support", "precision", "recall", "f1")}
        return pl.DataFrame({"class": self.classes, **columns}).fill_nan(None)

    def to_json(self) -> dict[str, Any]:
        """Everything as plain JSON values; ``from_json`` reverses it."""
        counted = self.confusion.any()
        return {
            "accuracy": self.accuracy if counted else None,
            "balanced_accuracy": self.balanced_accuracy if counted else None,
            "classes": list(self.classes),
            "per_class": self.per_class().to_dicts(),
            "confusion": self.confusion.tolist(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Scores:
        return cls(tuple(saved["classes"]), np.array(saved["confusion"], dtype=np.int64))


def intervals(
    truth: ClassNumbers,
    predicted: ClassNumbers,
    vessels: NDArray[Any],
    *,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> dict[str, tuple[float, float]]:
    """Bootstrap intervals of ``accuracy`` and ``balanced_accuracy``, for at least one example.

    Whole vessels are resampled, because the hours of one ship are not independent.
    """
    ids, vessel_of = np.unique(vessels, return_inverse=True)
    seen = np.zeros((len(ids), int(truth.max()) + 1))
    right = np.zeros_like(seen)
    np.add.at(seen, (vessel_of, truth), 1)
    np.add.at(right, (vessel_of, truth), truth == predicted)
    random = np.random.default_rng(seed)
    draws = np.empty((resamples, 2))
    for draw in draws:
        copies = np.bincount(random.integers(len(ids), size=len(ids)), minlength=len(ids))
        hits, support = copies @ right, copies @ seen
        draw[:] = hits.sum() / support.sum(), np.nanmean(_ratio(hits, support))
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0).tolist()
    return {"accuracy": (low[0], high[0]), "balanced_accuracy": (low[1], high[1])}


def calibration_error(probabilities: NDArray[Any], truth: ClassNumbers, bins: int = 10) -> float:
    """Expected calibration error of the top class, with classes weighted equally.

    ``probabilities`` is (examples, classes). 0 means that "80% sure" is right 80% of the time.
    """
    confidence = probabilities.max(axis=1)
    overconfidence = confidence - (probabilities.argmax(axis=1) == truth)
    bin_of = np.minimum((confidence * bins).astype(np.int64), bins - 1)
    gaps = np.bincount(bin_of, overconfidence * balanced_weights(truth))
    return float(np.abs(gaps).sum() / len(truth))


def log_softmax(logits: NDArray[Any]) -> Floats:
    """Log-probabilities along the last axis."""
    shifted = logits.astype(np.float64) - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def _ratio(part: Any, whole: Any) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.true_divide(part, whole))
