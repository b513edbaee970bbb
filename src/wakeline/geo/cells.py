"""Cells of about equal size all over the globe, each named by one integer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geo.sphere import METRES_PER_DEGREE

_COLUMN_BITS, SMALLEST_CELL_M = 21, 20.0  # the one leaves room for the other


@dataclass(frozen=True)
class Cells:
    """Bands of latitude `size` metres high, each cut into a whole number of cells as wide."""

    size: float

    def of(self, lon: Floats, lat: Floats) -> Ints:
        """The cell of each point."""
        return self._in_band(lon, self._band(lat), 0)

    def around(self, lon: Floats, lat: Floats, radius: int = 1) -> Ints:
        """The square of cells about each point, shape (points, (2 * radius + 1) ** 2)."""
        up, along = np.indices((2 * radius + 1,) * 2).reshape(2, -1) - radius
        return self._in_band(lon[:, None], self._band(lat)[:, None] + up, along)

    def centre(self, cells: Ints) -> tuple[Floats, Floats]:
        band, column = np.divmod(cells, 1 << _COLUMN_BITS)
        return (column + 0.5) * 360 / self._columns(band) - 180, (band + 0.5) * self._degrees - 90

    def bounds(self, cells: Ints) -> Floats:
        """West, south, east and north, shape (4, cells)."""
        band, column = np.divmod(cells, 1 << _COLUMN_BITS)
        lon = (column + np.arange(2)[:, None]) * 360 / self._columns(band) - 180
        lat = np.minimum((band + np.arange(2)[:, None]) * self._degrees - 90, 90)
        return np.array([lon[0], lat[0], lon[1], lat[1]])

    @cached_property
    def _degrees(self) -> float:
        return self.size / METRES_PER_DEGREE

    def _band(self, lat: Floats) -> Ints:
        return ((lat + 90) / self._degrees).astype(np.int64)

    def _columns(self, band: Ints) -> Ints:
        low, high = (band.min(), band.max()) if band.size else (0, 0)
        ring = np.sin(np.radians((np.arange(low, high + 1) + 0.5) * self._degrees))
        return np.maximum(360 / self._degrees * ring, 1).astype(np.int64)[band - low]

    def _in_band(self, lon: Floats, band: Ints, along: Ints | int) -> Ints:
        columns = self._columns(band)
        column = np.floor((lon + 180) / 360 * columns).astype(np.int64)
        return np.asarray((band << _COLUMN_BITS) + (column + along) % columns)


def distinct(keys: Ints) -> Ints:
    """Sorted, without repeats. Several times as fast as `np.unique`, which hashes."""
    ranked = np.sort(keys, axis=None)
    return np.concatenate([ranked[:1], ranked[1:][ranked[1:] != ranked[:-1]]])


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` stands among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    # Along a track one cell is asked for many times in a row, and is searched for only once.
    flat = wanted.ravel()
    first = np.flatnonzero(np.append(True, flat[1:] != flat[:-1])[: len(flat)])
    row = np.minimum(np.searchsorted(keys, flat[first]), len(keys) - 1)
    row = np.where(keys[row] == flat[first], row, -1)
    return row.repeat(np.diff(first, append=len(flat))).reshape(wanted.shape)
