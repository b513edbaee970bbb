"""A flat map in metres around one place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Floats
from wakeline.geo.angles import wrapped
from wakeline.geo.sphere import EARTH_RADIUS


@dataclass(frozen=True)
class LocalProjection:
    """Stereographic projection centred on (`lon`, `lat`): x east, y north, in metres.

    It keeps angles, works at the poles and across the antimeridian, and stretches lengths by
    0.15% at 500 km from the centre. Its y axis is true north only on the central meridian.
    """

    lon: float
    lat: float

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> Self:
        """Centred on the mean of the given points, rounded to a thousandth of a degree."""
        east, north = np.radians(lon), np.radians(lat)
        x, y = np.mean(np.cos(north) * np.cos(east)), np.mean(np.cos(north) * np.sin(east))
        centre = np.degrees([np.arctan2(y, x), np.arctan2(np.mean(np.sin(north)), np.hypot(x, y))])
        return cls(*centre.round(3).tolist())

    def to_metres(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Floats, Floats]:
        east, north = np.radians(np.subtract(lon, self.lon)), np.radians(lat)
        sin0, cos0 = np.sin(np.radians(self.lat)), np.cos(np.radians(self.lat))
        sin, cos = np.sin(north), np.cos(north)
        towards = cos * np.cos(east)
        scale = 2 * EARTH_RADIUS / (1 + sin0 * sin + cos0 * towards)
        return scale * cos * np.sin(east), scale * (cos0 * sin - sin0 * towards)

    def to_degrees(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        u, v = np.divide(x, 2 * EARTH_RADIUS), np.divide(y, 2 * EARTH_RADIUS)
        sin0, cos0 = np.sin(np.radians(self.lat)), np.cos(np.radians(self.lat))
        up = 1 - u**2 - v**2
        outward, polar = up * cos0 - 2 * v * sin0, up * sin0 + 2 * v * cos0
        lon = self.lon + np.degrees(np.arctan2(2 * u, outward))
        return wrapped(lon), np.degrees(np.arctan2(polar, np.hypot(2 * u, outward)))


def distance_to_path(lon: float, lat: float, path_lon: Floats, path_lat: Floats) -> float:
    """Metres from a point to the nearest part of a path of one point or more."""
    x, y = LocalProjection(lon, lat).to_metres(path_lon, path_lat)
    dx, dy = np.diff(x, append=x[-1]), np.diff(y, append=y[-1])
    share = np.clip(-(x * dx + y * dy) / np.maximum(dx**2 + dy**2, 1e-9), 0, 1)
    return float(np.hypot(x + share * dx, y + share * dy).min())
