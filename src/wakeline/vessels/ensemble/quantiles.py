"""Quantiles and means of many short runs of values at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints

Columns = dict[str, NDArray[Any]]  # features by name, each with a value for every segment

QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 1.0])


class RunSummary:
    """Summarises each run `offsets[i]:offsets[i + 1]` of an array, leaving out NaN.

    The runs are padded into the rows of a matrix, which NumPy sorts with vector instructions,
    quicker than a compiled loop does. Memory is the number of runs times the longest.
    """

    def __init__(self, offsets: Ints, quantiles: Floats) -> None:
        sizes = np.diff(offsets)
        width = sizes.max(initial=0) + 1  # so that every row ends in NaN
        self._quantiles, self._starts = quantiles, offsets[:-1]
        self._filled = np.arange(width) < sizes[:, None]
        self._row_starts = np.arange(len(sizes))[:, None] * width
        # For each count of known values: the two that each quantile lies between, and how far.
        last = np.maximum(np.arange(width) - 1, 0)[:, None]
        self._lower = (last * quantiles).astype(np.int64)
        self._upper = np.minimum(self._lower + 1, last)
        self._fraction = last * quantiles - self._lower

    def logs(self, name: str, values: NDArray[Any], noise: float) -> Columns:
        """The summary of the magnitudes, on a log scale that flattens out below `noise`."""
        names = [*(f"{name}_q{100 * each:.0f}" for each in self._quantiles), f"{name}_mean"]
        summary = np.log(self(abs(values).astype(np.float32, copy=False)) + np.float32(noise))
        return dict(zip(names, summary.T, strict=True))

    def __call__(self, magnitudes: NDArray[np.float32]) -> NDArray[np.float32]:
        """(runs, quantiles + 1), the mean last, of values from zero up. NaN if a run has none."""
        ranked = np.full(self._filled.shape, np.nan, np.float32)
        ranked[self._filled] = magnitudes
        ranked.sort(axis=1)
        known = np.isnan(ranked).argmax(axis=1)
        low, high = (
            ranked.take(places.take(known, axis=0) + self._row_starts).astype(np.float64)
            for places in (self._lower, self._upper)
        )
        summary = np.empty((len(known), low.shape[1] + 1), np.float32)
        summary[:, :-1] = low + self._fraction.take(known, axis=0) * (high - low)
        totals = np.add.reduceat(np.fmax(magnitudes, 0).astype(np.float64), self._starts)
        summary[:, -1] = totals / np.where(known, known, np.nan)
        return summary
