"""Where each leg lies against a route map, and what other ships do there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.anomalies.context import HOUR, Context
from wakeline.anomalies.scores import ramp
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.sphere import METRES_PER_DEGREE
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.legs import Spells, running_total
from wakeline.tracks.segmentation import UNDER_WAY

ALIGNED = 0.75  # the cosine of about 40 degrees


@dataclass(frozen=True)
class Lanes:
    """Arrays have a row for each of `near`, the legs that start within reach of a route."""

    context: Context
    route_map: RouteNetwork
    baseline: TrafficBaseline
    near: Ints
    rows: Ints  # in `baseline`
    station: Ints
    knots: Floats
    course: Floats
    width: Floats  # half the corridor's, on the ship's side
    outside: Floats  # metres beyond the corridor's edge; negative inside it
    along: Floats  # the cosine of the angle between course and route

    @classmethod
    def of(cls, context: Context, route_map: RouteNetwork, baseline: TrafficBaseline) -> Self:
        legs, stations = context.legs, route_map.stations
        lon, lat = legs.fixes.lon, legs.fixes.lat
        near = np.flatnonzero(route_map.area.contains(lon, lat) & (legs.knots >= 0))
        rows = baseline.rows(lon[near], lat[near])
        near, rows = near[rows >= 0], rows[rows >= 0]
        station = baseline.station[rows]

        east = lon[near] - stations.lon[station]
        east = wrapped(east) * np.cos(np.radians(stations.lat))[station]
        north = lat[near] - stations.lat[station]
        bearing = np.radians(stations.bearing)
        offset = east * np.cos(bearing)[station] - north * np.sin(bearing)[station]
        width = np.where(offset < 0, stations.left[station], stations.right[station])
        outside = np.abs(offset) * METRES_PER_DEGREE - width
        course = legs.course[near]
        along = np.cos(np.radians(course) - bearing[station])
        return cls(
            *(context, route_map, baseline, near, rows, station),
            *(legs.knots[near], course, width, outside, along),
        )

    @cached_property
    def alongside(self) -> Mask:
        """Not at or past either end of the route, where ships come and go as they please."""
        offsets = self.route_map.stations.offsets
        middle = np.ones(offsets[-1], np.bool_)
        middle[offsets[:-1]] = middle[offsets[1:] - 1] = False
        return middle[self.station]

    @cached_property
    def inside(self) -> Mask:
        return (self.outside <= 0.15 * self.width) & self.alongside

    @cached_property
    def in_or_at_edge(self) -> Mask:
        """In the corridor or at its edge."""
        return (self.outside <= 0.5 * self.width) & self.alongside

    @cached_property
    def following(self) -> Mask:
        """In the corridor and along it, either way: it may be half of a two-way channel."""
        return self.inside & (np.abs(self.along) >= ALIGNED)

    @cached_property
    def speeds(self) -> tuple[Floats, Mask]:
        types = self.context.types[self.context.legs.track[self.near]]
        return self.baseline.speeds_for(self.rows, types)

    def spells(self, chosen: Ints, bridge: float) -> Spells:
        """Spells whose members line up with `chosen`, which are rows of these arrays."""
        return Spells.of(self.context.legs, self.near[chosen], bridge)

    def absences(self, chosen: Ints) -> Spells:
        """Spells that only a return to a corridor ends, since a ship may sail off the grid."""
        bounds = self.spells(chosen, 3 * HOUR).bounds
        returns = np.flatnonzero(np.diff(np.cumsum(self.outside <= 0)[chosen]) > 3) + 1
        return Spells(self.context.legs, self.near[chosen], np.union1d(bounds, returns))

    def on_passage(self, fixes: Ints, hours: float) -> Floats:
        """How surely the ship kept up with lane traffic in the hours after (before) each fix."""
        legs = self.context.legs
        others = legs.shift(fixes, legs.clock, hours * HOUR)
        ends = self._kept_up[np.searchsorted(self.near, [fixes, others])]
        return ramp(np.abs(ends[1] - ends[0]), 0, 240)

    def same_route_around(self, first: Ints, last: Ints) -> Mask:
        """Whether the route that a ship followed before `first` is its next one after `last`."""
        legs, routes = self._followed
        tracks = np.append(self.context.legs.track[legs], -1)
        before, after = np.searchsorted(legs, first) - 1, np.searchsorted(legs, last)
        own = self.context.legs.track[first]
        same = routes[before] == routes[after]
        return np.asarray(same & (tracks[before] == own) & (tracks[after] == own))

    def evidence(self, chosen: Ints) -> Floats:
        """0 where too few ships have passed to judge by, up to 1 on a well-sailed route."""
        vessels = np.array([route.vessels for route in self.route_map.routes])
        route = self.route_map.stations.route[self.station[chosen]]
        return ramp(self.baseline.busy[self.rows[chosen]], 1, 8) * ramp(vessels[route], 1, 8)

    def alignment(self, chosen: Ints) -> Floats:
        """0 where ships cross in all directions, 1 where nearly all run along the route."""
        rows, way = self.rows[chosen], self.route_map.stations.bearing[self.station[chosen]]
        along = sum(self.baseline.passes_towards(rows, way + turn) for turn in (0, 180))
        # Each vote is counted in three sectors.
        return ramp((3 * along + 1) / (self.baseline.passes[rows].sum(axis=1) + 1), 0.5, 0.8)

    def rarely_stopped(self, rows: Ints) -> Floats:
        """0 at a berth, anchorage or turning place. One halt may be the ship's own."""
        manoeuvres = self.baseline.halts[rows] - 1
        return ramp(manoeuvres / (self.baseline.busy[rows] + 10), 0.15, 0.04)

    def steadiness(self, fixes: Ints) -> Floats:
        return self.context.steadiness(fixes, self._odd_manoeuvres)

    def route_of(self, chosen: int) -> str:
        return self.route_map.routes[self.route_map.stations.route[self.station[chosen]]].id

    @cached_property
    def _followed(self) -> tuple[Ints, Ints]:
        """The legs sailed along a well-used route, and their routes with a -1 at the end."""
        chosen = np.flatnonzero(self.inside & (self.along >= ALIGNED))
        chosen = chosen[self.evidence(chosen) == 1]
        return self.near[chosen], np.append(self.route_map.stations.route[self.station[chosen]], -1)

    @cached_property
    def _kept_up(self) -> Floats:
        keeping_up = self.knots >= np.maximum(0.7 * self.speeds[0][:, 0], UNDER_WAY)
        return running_total(self.context.legs.seconds[self.near] * (self.following & keeping_up))

    @cached_property
    def _odd_manoeuvres(self) -> Ints:
        """Those away from the usual places: calling at its terminals is a ferry's routine."""
        manoeuvres, fixes = self.context.manoeuvres, self.context.legs.fixes
        rows = self.baseline.rows(fixes.lon[manoeuvres], fixes.lat[manoeuvres])
        usual = (rows >= 0) & (self.rarely_stopped(rows) == 0) & ~self.context.at_sea(manoeuvres)
        return manoeuvres[~usual]
