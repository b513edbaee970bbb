"""Statistics of the trips that pass each station of a line."""

from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints

_NARROWEST_ISLAND = 120.0  # metres
_ISLAND_SHARE = 0.6  # of the traffic's whole breadth
_FEWEST_FOR_ISLAND = 6


class Sections:
    """A table of (stations, trips), with NaN where a trip does not pass."""

    def __init__(self, table: Floats) -> None:
        self._ranked = np.sort(table, axis=1)
        self.flow: Ints = np.count_nonzero(table == table, axis=1)

    def quantiles(self, *shares: float) -> Floats:
        """Shape (shares, stations). Each is some trip's own value, never a mean of two.

        Stations that no trip passes take their neighbours' values; NaN if there are none.
        """
        stations = np.arange(len(self.flow))
        passed = self.flow > 0
        if not passed.any():
            return np.full((len(shares), len(stations)), np.nan)
        values = self._ranked[stations, np.multiply.outer(shares, self.flow).astype(np.int64)]
        if passed.all():
            return values
        return np.array([np.interp(stations, stations[passed], row[passed]) for row in values])

    def own_side(self) -> Self:
        """Of offsets: where traffic parts round an island or at a fork, only the line's side."""
        if self.flow.max() < _FEWEST_FOR_ISLAND:
            return self
        gaps = np.diff(self._ranked, axis=1)
        share = np.arange(1, gaps.shape[1] + 1) / np.maximum(self.flow, 1)[:, None]
        gaps = np.where((share > 0.17) & (share < 0.83), gaps, 0.0)
        stations, widest = np.arange(len(gaps)), gaps.argmax(axis=1)
        gap = gaps[stations, widest]
        low, high = self.quantiles(0.1, 0.9)
        parted = gap > np.maximum(_ISLAND_SHARE * (high - low), _NARROWEST_ISLAND)
        parted &= self.flow >= _FEWEST_FOR_ISLAND
        if not parted.any():
            return self
        middle = (self._ranked[stations, widest] + gap / 2)[:, None]
        far_side = parted[:, None] & ((self._ranked > middle) == (middle > 0))
        return type(self)(np.where(far_side, np.nan, self._ranked))


def smoothed(values: Floats, reach: int) -> Floats:
    """A triangular moving mean over `reach` stations either way."""
    weights = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))
    padded = np.concatenate([[values[0]] * reach, values, [values[-1]] * reach])
    return np.convolve(padded, weights / weights.sum(), "valid")
