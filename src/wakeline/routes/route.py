"""One directed route."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats
from wakeline.geo.sphere import bearings
from wakeline.routes.corridor import Corridor
from wakeline.tracks.resample import to_lon_lat, to_space

_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_LONG_ROUTE = 30_000.0


@dataclass(frozen=True, eq=False)
class Route:
    """The arrays have a row for each station of the centre line, in the direction of travel."""

    id: str
    lon: Floats
    lat: Floats
    left: Floats  # the corridor's half-width to port, metres
    right: Floats  # and to starboard
    speeds: Floats  # (stations, 3): 5th, 50th and 95th percentiles, knots; NaN without traffic
    flow: Floats  # trips that passed each station
    trips: int = 0
    vessels: int = 0

    @cached_property
    def geometry(self) -> Corridor:
        return Corridor(to_space(self.lon, self.lat), self.left, self.right)

    @property
    def length_m(self) -> float:
        return self.geometry.length

    @cached_property
    def bearing(self) -> Floats:
        """The direction of travel at each station, degrees true."""
        return bearings(self.lon, self.lat, *to_lon_lat(self.geometry.line + self.geometry.forward))

    def corridor(self) -> tuple[Floats, Floats]:
        """The corridor's outline as a closed, anticlockwise ring of longitudes and latitudes."""
        line, starboard = self.geometry.line, self.geometry.starboard
        right, left = line + self.right[:, None] * starboard, line - self.left[:, None] * starboard
        return to_lon_lat(np.concatenate([right, left[::-1], right[:1]]))


def name_of(corridor: Corridor) -> str:
    """Where it heads and roughly where its middle is, such as `NE-48.9N-5.3W`.

    Unlike a rank, this mostly survives learning again from other days.
    """
    middle = int(np.searchsorted(corridor.along, corridor.length / 2))
    lon, lat = to_lon_lat(corridor.line[[0, middle, -1]])
    heading = _COMPASS[round(float(bearings(lon[0], lat[0], lon[2], lat[2])) / 45) % 8]
    digits = 1 if corridor.length >= _LONG_ROUTE else 2
    north, east = "S" if lat[1] < 0 else "N", "W" if lon[1] < 0 else "E"
    return f"{heading}-{abs(lat[1]):.{digits}f}{north}-{abs(lon[1]):.{digits}f}{east}"
