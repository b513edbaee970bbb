"""Where single points lie against a set of routes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Place
from wakeline.routes.matching import NO_ROUTE
from wakeline.routes.route import Route
from wakeline.tracks.arrays import offsets_of
from wakeline.tracks.resample import to_space


@dataclass(frozen=True)
class Stations:
    """The stations of all routes; those of route `r` are rows `offsets[r]:offsets[r + 1]`."""

    offsets: Ints
    route: Ints
    lon: Floats
    lat: Floats
    left: Floats
    right: Floats
    bearing: Floats
    speeds: Floats
    flow: Floats

    @classmethod
    def of(cls, routes: Sequence[Route]) -> Self:
        sizes = np.array([len(route.lon) for route in routes], np.int64)
        columns = {
            name: np.concatenate([np.empty(0), *(getattr(route, name) for route in routes)])
            for name in ("lon", "lat", "left", "right", "bearing", "flow")
        }
        speeds = np.concatenate([np.empty((0, 3)), *(route.speeds for route in routes)])
        route = np.repeat(np.arange(len(routes)), sizes)
        return cls(offsets_of(sizes), route, speeds=speeds, **columns)


@dataclass(frozen=True)
class Placement:
    """A row for each point. Without a route, `route` and `station` are -1 and the rest NaN."""

    route: Ints
    station: Ints  # the nearest row of `Stations`
    offset_m: Floats  # from the centre line; positive is to starboard
    width_m: Floats  # the corridor's half-width on that side
    bearing: Floats  # the route's direction, degrees true
    beyond_m: Floats  # past either end of the route; 0 alongside it

    @classmethod
    def of(cls, stations: Stations, route: Ints, place: Place) -> Self:
        on = route != NO_ROUTE
        row = stations.offsets[route[on]] + np.rint(place.station[on]).astype(np.int64)
        station = np.full(len(route), -1)
        width, bearing = np.full((2, len(route)), np.nan)
        station[on], bearing[on] = row, stations.bearing[row]
        width[on] = np.where(place.offset[on] < 0, stations.left[row], stations.right[row])
        return cls(route, station, place.offset, width, bearing, np.abs(place.beyond))


def place_on(routes: Sequence[Route], lon: Floats, lat: Floats, route: Ints) -> Place:
    """Each point against its own route."""
    columns = np.full((3, len(route)), np.nan)
    order = np.argsort(route, kind="stable")
    bounds = np.searchsorted(route[order], np.arange(len(routes) + 1))
    for index in np.flatnonzero(np.diff(bounds)):
        rows = order[bounds[index] : bounds[index + 1]]
        columns[:, rows] = routes[int(index)].geometry.place(to_space(lon[rows], lat[rows]))
    return Place(*columns)
