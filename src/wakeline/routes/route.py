"""One directed route."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wakeline.compiled import Floats
from wakeline.geo.sphere import bearings
from wakeline.geo.towns import compass_points
from wakeline.routes.corridor import Corridor
from wakeline.tracks.resample import to_lon_lat, to_space

LONG_ROUTE_M = 30_000.0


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
    transits: int | None = None  # unknown in maps that were saved without
    name: str = ""  # the user's own; otherwise see `route_names`

    @classmethod
    def along(cls, corridor: Corridor, flow: Floats) -> Self:
        """Without an id, speeds or counts."""
        speeds = np.full((len(flow), 3), np.nan)
        return cls("", *to_lon_lat(corridor.line), corridor.left, corridor.right, speeds, flow)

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

    @property
    def landmarks(self) -> Floats:
        """The longitudes, then the latitudes, of its start, middle and end."""
        rows = [0, int(np.searchsorted(self.geometry.along, self.length_m / 2)), -1]
        return np.array([self.lon[rows], self.lat[rows]])

    def corridor(self) -> tuple[Floats, Floats]:
        """The corridor's outline as a closed, anticlockwise ring of longitudes and latitudes."""
        line, starboard = self.geometry.line, self.geometry.starboard
        right, left = line + self.right[:, None] * starboard, line - self.left[:, None] * starboard
        return to_lon_lat(np.concatenate([right, left[::-1], right[:1]]))


def compass_point(route: Route) -> str:
    """From its start to its end."""
    lon, lat = route.landmarks
    return str(compass_points(bearings(lon[:1], lat[:1], lon[2:], lat[2:])).item())


def id_of(route: Route) -> str:
    """Where it heads and roughly where its middle is, such as `NE-48.9N-5.3W`.

    Unlike a rank, this mostly survives learning again from other days.
    """
    lon, lat = route.landmarks[:, 1]
    digits = 1 if route.length_m >= LONG_ROUTE_M else 2
    north, east = "S" if lat < 0 else "N", "W" if lon < 0 else "E"
    return f"{compass_point(route)}-{abs(lat):.{digits}f}{north}-{abs(lon):.{digits}f}{east}"
