"""Web Mercator, the projection of street maps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wakeline.compiled import Floats
from wakeline.geo.angles import wrapped
from wakeline.geo.area import Area

RADIUS = 6_378_137.0
_FURTHEST = 85.0  # degrees of latitude


@dataclass(frozen=True)
class Mercator:
    """The seam lies opposite `centre`, so that waters across the antimeridian stay whole."""

    centre: float = 0.0

    @classmethod
    def around(cls, area: Area) -> Self:
        return cls((area.west + area.east + 360 * (area.east < area.west)) / 2)

    def unwrap(self, lon: Floats) -> Floats:
        return wrapped(lon - self.centre) + self.centre

    def project(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        y = np.arcsinh(np.tan(np.radians(np.clip(lat, -_FURTHEST, _FURTHEST))))
        return RADIUS * np.radians(self.unwrap(lon)), RADIUS * y

    def invert(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return np.degrees(x / RADIUS), np.degrees(np.arctan(np.sinh(y / RADIUS)))

    def box(self, area: Area) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        (left, _), (bottom, top) = self.project(
            np.array([area.west, area.east]), np.array([area.south, area.north])
        )
        span = (area.east - area.west) % 360 or 360
        return float(left), float(bottom), float(left + RADIUS * np.radians(span)), float(top)
