"""The positions of moving ships, counted in the pixels of a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.passes import Collector
from wakeline.tracks.fleet import Fleet

_PIXELS = 1400  # on the longer side
_MOVED_DEGREES = 2e-4  # about 20 m

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Raster:
    """Square pixels in map coordinates, numbered row by row from the top left."""

    left: float
    top: float
    pixel: float
    width: int
    height: int

    @classmethod
    def over(cls, box: Box) -> Self:
        left, bottom, right, top = box
        pixel = max(right - left, top - bottom) / _PIXELS
        return cls(
            left, top, pixel, int((right - left) / pixel) + 1, int((top - bottom) / pixel) + 1
        )

    def pixels(self, x: Floats, y: Floats) -> Ints:
        """Of the points that lie on the raster."""
        near = np.flatnonzero((x >= self.left) & (x < self.left + self.width * self.pixel))
        column, row = (x[near] - self.left) / self.pixel, (self.top - y[near]) / self.pixel
        inside = (column < self.width) & (row >= 0) & (row < self.height)
        return row[inside].astype(np.int64) * self.width + column[inside].astype(np.int64)


class Density(Collector[list[Ints]]):
    """A raster over each box, and the flat `counts` of each raster."""

    def __init__(self, mercator: Mercator, boxes: Sequence[Box]) -> None:
        self.rasters = [Raster.over(box) for box in boxes]
        self.counts = [np.zeros(each.width * each.height, np.uint32) for each in self.rasters]
        super().__init__(partial(_pixels, mercator, self.rasters))

    def add(self, part: list[Ints]) -> None:
        for counts, pixels in zip(self.counts, part, strict=True):
            np.add.at(counts, pixels, np.uint32(1))


def _pixels(mercator: Mercator, rasters: Sequence[Raster], fleet: Fleet) -> list[Ints]:
    """Ships at rest would outshine the lanes, so a fix counts only if it lies in a new spot."""
    lon, lat = fleet.tracks.lon, fleet.tracks.lat
    moved = np.abs(np.diff(lon, prepend=0)) + np.abs(np.diff(lat, prepend=0)) > _MOVED_DEGREES
    moved[fleet.tracks.offsets[:-1]] = True
    x, y = mercator.project(lon[moved], lat[moved])
    return [raster.pixels(x, y) for raster in rasters]
