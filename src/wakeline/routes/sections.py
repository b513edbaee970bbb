"""Statistics of the trips that pass each station of a line."""

from functools import cache
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints

_NARROWEST_ISLAND_M = 120.0
_ISLAND_SHARE = 0.6  # of the traffic's whole breadth
_FEWEST_FOR_ISLAND = 6


class Sections:
    """A table of (stations, trips), with NaN where a trip does not pass."""

    def __init__(self, table: Floats) -> None:
        self._ranked = np.sort(table, axis=1)
        self.flow: Ints = (table == table).sum(axis=1)

    def quantiles(self, *shares: float) -> Floats:
        """Shape (shares, stations). Each is some trip's own value, never a mean of two.

        Stations that no trip passes take their neighbours' values; NaN if there are none.
        """
        stations = np.arange(len(self.flow))
        if not self._ranked.size:
            return np.full((len(shares), len(stations)), np.nan)
        values = self._ranked[stations, np.multiply.outer(shares, self.flow).astype(np.int64)]
        (passed,) = self.flow.nonzero()
        if len(passed) in (0, len(stations)):
            return values
        return np.array([np.interp(stations, passed, row[passed]) for row in values])

    def own_side(self) -> Self:
        """Of offsets: where traffic parts round an island or at a fork, only the line's side."""
        if self.flow.max() < _FEWEST_FOR_ISLAND:
            return self
        gaps = self._ranked[:, 1:] - self._ranked[:, :-1]
        if not (gaps > _NARROWEST_ISLAND_M).any():
            return self
        share = np.arange(1, gaps.shape[1] + 1) / np.maximum(self.flow, 1)[:, None]
        gaps = np.where((share > 0.17) & (share < 0.83), gaps, 0.0)
        stations, widest = np.arange(len(gaps)), gaps.argmax(axis=1)
        gap = gaps[stations, widest]
        low, high = self.quantiles(0.1, 0.9)
        parted = gap > np.maximum(_ISLAND_SHARE * (high - low), _NARROWEST_ISLAND_M)
        parted &= self.flow >= _FEWEST_FOR_ISLAND
        if not parted.any():
            return self
        middle = (self._ranked[stations, widest] + gap / 2)[:, None]
        far_side = parted[:, None] & ((self._ranked > middle) == (middle > 0))
        return type(self)(np.where(far_side, np.nan, self._ranked))


def median(values: Floats) -> float:
    """As NumPy's, which takes ten times as long on a few dozen values."""
    ranked = np.sort(values)
    return float(ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2


def smoothed(values: Floats, reach: int) -> Floats:
    """A triangular moving mean over `reach` stations either way, on the last axis."""
    stations = values.shape[-1]
    padded = values.take(np.arange(-reach, stations + reach), axis=-1, mode="clip")
    means = np.correlate(padded.ravel(), _triangle(reach), "same")
    return means.reshape(padded.shape)[..., reach:-reach]


@cache
def _triangle(reach: int) -> Floats:
    return np.asarray((reach + 1.0 - np.abs(np.arange(-reach, reach + 1))) / (reach + 1) ** 2)
