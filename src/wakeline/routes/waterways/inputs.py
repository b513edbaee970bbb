"""Trips as the waterway classifiers see them: images, or points along a spline."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.geo.angles import wrapped
from wakeline.geo.area import Area
from wakeline.geo.projection import LocalProjection
from wakeline.geo.sphere import distances
from wakeline.routes.waterways.splines import natural_splines
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.resample import space_evenly

SPLINE_POINTS = 50
_LONG_SIDE = 112
_SHORTEST_SIDE = 32  # ResNet50 halves an image five times


@dataclass(frozen=True)
class Frame:
    """The box that inputs are drawn in: its south-west corner and its sides, in degrees."""

    west: float
    south: float
    width: float
    height: float

    @classmethod
    def of(cls, trips: Tracks, area: Area | None = None) -> Self:
        """The area's box or, without one, the box around the trips."""
        if area is not None:
            width = (area.east - area.west) % 360 or 360
            return cls(area.west, area.south, width, area.north - area.south)
        middle = LocalProjection.around(trips.lon, trips.lat).lon
        east = wrapped(trips.lon - middle)
        width, height = (max(float(np.ptp(axis)), 1e-3) for axis in (east, trips.lat))
        return cls(middle + float(east.min()), float(trips.lat.min()), width, height)

    @property
    def pixels(self) -> tuple[int, int]:
        """Columns and rows, in the ratio of the box's haversine sides: 112 x 72 for 14:9."""
        middle = self.south + self.height / 2
        per_degree = distances(0, [middle, 0], [1, 0], [middle, 1])
        sides = per_degree * (self.width, self.height)
        columns, rows = np.maximum(
            8 * np.rint(sides / sides.max() * _LONG_SIDE / 8), _SHORTEST_SIDE
        )
        return int(columns), int(rows)

    def place(self, trips: Tracks) -> Floats:
        """(points, 2): east and north, from 0 to 1 inside the box."""
        from_middle = wrapped(trips.lon - self.west - self.width / 2)
        north = (trips.lat - self.south) / self.height
        return np.stack([from_middle / self.width + 0.5, north], axis=1)


def track_images(trips: Tracks, frame: Frame) -> NDArray[np.uint8]:
    """(trips, rows, columns, 3) images with north up: each trip as a line on black.

    The paper does not say what its three channels hold. Here red marks the line, and green and
    blue give its direction east and north, without which two opposite routes would look alike.
    """
    columns, rows = frame.pixels
    images = np.zeros((len(trips), rows, columns, 3), dtype=np.uint8)
    if not len(trips):
        return images
    corners = frame.place(trips) * (columns - 1, rows - 1)
    along = np.cumsum(np.linalg.norm(np.diff(corners, axis=0, prepend=0), axis=1))
    lengths = along[trips.offsets[1:] - 1] - along[trips.offsets[:-1]]
    counts = np.rint(2 * lengths).astype(np.int64) + 3  # two a pixel leave no holes
    dots = space_evenly(corners, trips.offsets, counts)

    ahead = np.diff(dots, axis=0, append=0)
    last = np.cumsum(counts) - 1
    ahead[last] = ahead[last - 1]
    ahead /= np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), 1e-9)
    colours = np.column_stack([np.full(len(dots), 255), np.rint(127.5 * (ahead + 1))])

    x, y = np.rint(dots).astype(np.int64).T
    shown = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
    trip = np.repeat(np.arange(len(trips)), counts)
    images[trip[shown], rows - 1 - y[shown], x[shown]] = colours[shown]
    return images


def spline_points(trips: Tracks, frame: Frame) -> NDArray[np.float32]:
    """(trips, 100): 50 points on a cubic spline through each trip, from -1 to 1 inside the box.

    The spline runs by distance, not time, so that changes of speed do not make it overshoot.
    """
    places = 2 * frame.place(trips) - 1
    points = natural_splines(places, trips.offsets, SPLINE_POINTS)
    return points.reshape(len(trips), 2 * SPLINE_POINTS).astype(np.float32)
