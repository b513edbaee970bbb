"""Learn a waterway's routes in two passes: one samples the trips, one measures the routes' use."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np

from wakeline.anomalies.baseline_learning import BaselineGrid
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.learning.sampling import sample
from wakeline.pipeline.matched_trips import KnownMatches, MatchedTrips, keyed_trips
from wakeline.pipeline.passes import Collector, one_pass
from wakeline.pipeline.route_map import RouteMap
from wakeline.pipeline.waters import Extent
from wakeline.routes import geojson
from wakeline.routes.discovery import find_routes
from wakeline.routes.drawn import routes_as_drawn
from wakeline.routes.growth import FEWEST_TRIPS
from wakeline.routes.network import RouteNetwork
from wakeline.routes.route import Route
from wakeline.routes.statistics import count_traffic, named
from wakeline.threads import await_result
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

    With `drawn`, a GeoJSON file such as an edited `RouteMap.export`, the routes are its lines,
    and only their speeds, counts and missing corridors are learned. With `within`, routes are
    sought in each of these areas and nowhere else.
    """
    lines = None if drawn is None else geojson.read(drawn)
    with opened(source, **reading) as traffic:
        trips = TripSample.of(traffic)
        network = trips.find_routes(within) if lines is None else trips.draw_routes(lines)
        route_map, _ = measure_use(traffic, trips, network)
    if not any(route.trips for route in route_map.routes):
        raise TooLittleTraffic(
            f"No trip follows a line of {drawn}; give positions from the same waters, and "
            "draw each line in the direction of travel."
        )
    return route_map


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

    def find_routes(self, within: Sequence[Area] = ()) -> RouteNetwork:
        routes = find_routes(_within(self.trips, within) if within else self.trips)
        if not routes:
            raise TooLittleTraffic(
                f"Too little traffic to learn routes: a route needs {FEWEST_TRIPS} or more "
                f"trips along the same water, and the data has {self.total:,} in all; give more "
                "days or a busier area."
            )
        return self._network(self.extent.area(), routes)

    def draw_routes(self, lines: list[geojson.Drawn]) -> RouteNetwork:
        routes = routes_as_drawn(lines, self.trips)
        return self._network(self.extent.area(routes), routes)

    def matches(self, network: RouteNetwork) -> KnownMatches | None:
        """If the sample holds every trip."""
        whole = len(self.trips) == self.total
        return KnownMatches.of(network, self.trips, self.keys) if whole else None

    def _network(self, extent: Area, routes: list[Route]) -> RouteNetwork:
        if (sampled := len(self.trips)) < self.total:
            log.info("Shaped the routes from %s of %s trips.", f"{sampled:,}", f"{self.total:,}")
            routes = [replace(route, flow=route.flow * self.total / sampled) for route in routes]
        return RouteNetwork(self.chosen_area or extent, tuple(routes))


def measure_use(
    traffic: Traffic, sampled: TripSample, network: RouteNetwork
) -> tuple[RouteMap, MatchedTrips]:
    """The second pass: the routes get their counts, order, ids and traffic baseline."""
    with ThreadPoolExecutor(1) as beside:
        known = beside.submit(sampled.matches, network)
        grid = BaselineGrid.around(network)
        matched = MatchedTrips(network, known=await_result(known))
    baseline = grid.baseline(network.stations, one_pass(traffic, grid.observe, matched))
    counts = np.zeros((len(network.routes), 2), np.int64)
    for part in matched.parts:
        route, vessel = part.trips["route"].to_numpy(), part.trips["vessel"].to_numpy()
        counts += count_traffic(route, vessel, len(counts))
    counted = [
        replace(route, trips=trips, vessels=vessels)
        for route, (trips, vessels) in zip(network.routes, counts.tolist(), strict=True)
    ]
    busiest_first = np.argsort(-counts[:, 0], kind="stable")
    routes, rank = named([counted[index] for index in busiest_first]), np.argsort(busiest_first)
    matched.rename([routes[index].id for index in rank])
    # The baseline points at stations, which move with their routes.
    new_row = np.argsort(np.argsort(rank[network.stations.route], kind="stable"))
    baseline = replace(baseline, station=new_row[baseline.station])
    return RouteMap(network.area, routes, baseline), matched


def _within(trips: Tracks, areas: Sequence[Area]) -> Tracks:
    """Those whose middle lies in one of the areas."""
    middle = trips.offsets[:-1] + trips.sizes // 2
    inside = [area.contains(trips.lon[middle], trips.lat[middle]) for area in areas]
    return trips.take(np.any(inside, axis=0))
