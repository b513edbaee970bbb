"""Learn a waterway's routes in two passes: one samples the trips, one measures the routes' use."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, Unpack

import numpy as np

from wakeline.anomalies.baseline_learning import BaselineGrid
from wakeline.compiled import Ints, Mask
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.learning.sampling import sample
from wakeline.pipeline.matched_trips import KnownMatches, MatchedTrips, keyed_trips
from wakeline.pipeline.passes import Collector, one_pass
from wakeline.pipeline.route_map import RouteMap
from wakeline.pipeline.waters import Extent
from wakeline.routes.drawn import routes_as_drawn
from wakeline.routes.finding import find_routes
from wakeline.routes.gis import Drawn, read_drawn
from wakeline.routes.growth import FEWEST_TRIPS
from wakeline.routes.network import RouteNetwork
from wakeline.routes.statistics import count_trips, with_ids
from wakeline.routes.transits import count_transits, middle_gates
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.traffic import Reading, Source, Traffic, opened

log = logging.getLogger("wakeline")

MOST_TRIPS = 50_000  # that routes are shaped from


class TooLittleTraffic(WakelineError):
    """No water is sailed often enough to call it a route."""


def learn_routes(
    source: Source,
    *,
    drawn: str | os.PathLike[str] | None = None,
    within: Sequence[Area] = (),
    **reading: Unpack[Reading],
) -> RouteMap:
    """The routes that the traffic keeps to, and their traffic baseline. Nothing is tuned.

    With `drawn`, a GIS file such as an edited `RouteMap.export`, the routes are its lines,
    and only their speeds, counts and missing corridors are learned. With `within`, routes are
    sought in each of these areas and nowhere else.
    """
    lines = None if drawn is None else read_drawn(drawn)
    with opened(source, **reading) as traffic:
        trips = TripSample.of(traffic)
        found = trips.find_routes(within) if lines is None else trips.draw_routes(lines)
        route_map, _ = measure_use(traffic, *found)
    if not any(route.trips for route in route_map.routes):
        raise TooLittleTraffic(
            f"No trip follows a line of {drawn}; give positions from the same waters, and "
            "draw each line in the direction of travel."
        )
    return route_map


type Found = tuple[RouteNetwork, KnownMatches | None]


@dataclass(frozen=True)
class TripSample:
    """The first pass: at most `MOST_TRIPS` trips, in an order that the input's does not affect."""

    trips: Tracks
    keys: Ints
    total: int
    extent: Extent
    chosen_area: Area | None  # that the positions were filtered by

    @classmethod
    def of(cls, traffic: Traffic, *also: Collector[Any]) -> Self:
        extent = Extent()
        kept, totals = sample(one_pass(traffic, keyed_trips, extent, *also), MOST_TRIPS, 1)
        trips = kept.tracks
        first = trips.offsets[:-1]
        order = np.lexsort((kept.keys, trips.lat[first], trips.lon[first], trips.start))
        return cls(
            trips.take(order), kept.keys[order], int(totals[0]), extent, traffic.selection.area
        )

    def find_routes(self, within: Sequence[Area] = ()) -> Found:
        shaping, sampled = _within(self.trips, within) if within else None, len(self.trips)
        routes, match = find_routes(self.trips, shaping, self.total / max(sampled, 1))
        if not routes:
            raise TooLittleTraffic(
                f"Too little traffic to learn routes: a route needs {FEWEST_TRIPS} or more "
                f"trips along the same water, and the data has {self.total:,} in all; give more "
                "days or a busier area."
            )
        if sampled < self.total:
            log.info("Shaped the routes from %s of %s trips.", f"{sampled:,}", f"{self.total:,}")
        network = RouteNetwork(self.chosen_area or self.extent.area(), tuple(routes))
        return network, KnownMatches.of(match, self.keys) if sampled == self.total else None

    def draw_routes(self, lines: list[Drawn]) -> Found:
        routes, weight = routes_as_drawn(lines, self.trips), self.total / max(len(self.trips), 1)
        weighed = tuple(replace(route, flow=route.flow * weight) for route in routes)
        return RouteNetwork(self.chosen_area or self.extent.area(routes), weighed), None


def measure_use(
    traffic: Traffic, network: RouteNetwork, known: KnownMatches | None, *, transits: bool = True
) -> tuple[RouteMap, MatchedTrips]:
    """The second pass: the routes get their counts, order, ids and traffic baseline."""
    grid, matched = BaselineGrid.around(network), MatchedTrips(network, known=known)
    gates = [middle_gates(network.routes)] if transits else []
    passed = [Collector(partial(count_transits, each, len(network.routes))) for each in gates]
    baseline = grid.baseline(network.stations, one_pass(traffic, grid.observe, matched, *passed))
    through = np.sum(passed[0].parts, axis=0).tolist() if passed else [None] * len(network.routes)
    counts = np.zeros((len(network.routes), 2), np.int64)
    for part in matched.parts:
        route, vessel = part.trips["route"].to_numpy(), part.trips["vessel"].to_numpy()
        counts += count_trips(route, vessel, len(counts))
    counted = [
        replace(route, trips=trips, vessels=vessels, transits=ships)
        for route, (trips, vessels), ships in zip(
            network.routes, counts.tolist(), through, strict=True
        )
    ]
    busiest_first = np.argsort(-counts[:, 0], kind="stable")
    routes, rank = with_ids([counted[index] for index in busiest_first]), np.argsort(busiest_first)
    matched.rename([routes[index].id for index in rank])
    # The baseline points at stations, which move with their routes.
    new_row = np.argsort(np.argsort(rank[network.stations.route], kind="stable"))
    baseline = replace(baseline, station=new_row[baseline.station])
    return RouteMap(network.area, routes, baseline), matched


def _within(trips: Tracks, areas: Sequence[Area]) -> Mask:
    """Those whose middle lies in one of the areas."""
    middle = trips.offsets[:-1] + trips.sizes // 2
    inside = [area.contains(trips.lon[middle], trips.lat[middle]) for area in areas]
    return np.any(inside, axis=0)
