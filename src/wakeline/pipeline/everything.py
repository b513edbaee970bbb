"""All the answers, and what a map of them draws, in at most three passes.

1. Types, the extent and busy areas, and a sample of trips to shape routes from.
2. Trips on those routes, and the traffic baseline. Not needed with a map, or without routes.
3. The anomaly checks, simplified tracks and density; with a given map, also the trips on it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from wakeline.anomalies.scores import FALSE_ALARM_RATE, threshold
from wakeline.anomalies.tables import per_voyage
from wakeline.geo.area import Area
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.anomalies import run_checks
from wakeline.pipeline.answers import Answers
from wakeline.pipeline.density import Density
from wakeline.pipeline.matched_trips import MatchedTrips
from wakeline.pipeline.passes import Collector, collect
from wakeline.pipeline.route_map import RouteMap
from wakeline.pipeline.routes import TooLittleTraffic, TripSample, measure_use
from wakeline.pipeline.simplified_tracks import simplified_tracks
from wakeline.pipeline.waters import BusyAreas, Extent, has_position_in
from wakeline.tracks.traffic import Traffic
from wakeline.vessels.classifier import VesselClassifier
from wakeline.vessels.judging import vessel_types


@dataclass(frozen=True)
class Drawing:
    mercator: Mercator
    points: pl.DataFrame  # the simplified tracks of all vessels
    density: Density  # over the extent, then over each busy area


@dataclass(frozen=True)
class _Routes:
    """What is settled about the routes before the last pass."""

    extent: Area
    route_map: RouteMap
    about: str
    matched: MatchedTrips | None = None  # if learning has matched the trips already
    covered: Area | None = None  # if the checks keep to an area


def answer_everything(
    traffic: Traffic,
    classifier: VesselClassifier,
    given: RouteMap | None,
    points_per_track: Callable[[int], int],
) -> tuple[Answers, Drawing]:
    """`points_per_track` is told the number of vessels, and says how finely to draw them."""
    types, busy = Collector(classifier.judge()), BusyAreas()
    routes = _learn(traffic, busy, types) if given is None else _adopt(given, traffic, busy, types)
    vessels, _ = vessel_types(classifier.model, types.parts, traffic.tally)
    areas, mercator = busy.areas(), Mercator.around(routes.extent)

    points = Collector(partial(simplified_tracks, mercator, points_per_track(len(vessels))))
    density = Density(mercator, [mercator.box(area) for area in (routes.extent, *areas)])
    matched = routes.matched or MatchedTrips(routes.route_map)
    unfed = [] if routes.matched else [matched]
    results = run_checks(traffic, [routes.route_map], routes.covered, points, density, *unfed)

    trips = matched.table()
    voyages = per_voyage(results, threshold(FALSE_ALARM_RATE), trips)
    answers = Answers(
        vessels, routes.route_map, trips, voyages, routes.extent, areas, routes.about, traffic.tally
    )
    return answers, Drawing(mercator, pl.concat(points.parts), density)


def _learn(traffic: Traffic, busy: BusyAreas, *also: Collector[Any]) -> _Routes:
    trips = TripSample.of(traffic, busy, *also)
    extent, areas = trips.extent.area(), busy.areas()
    try:
        route_map, matched = measure_use(traffic, *trips.find_routes(areas))
    except TooLittleTraffic:
        return _Routes(extent, RouteMap(extent), "There is too little traffic to learn routes.")
    about = f"Routes were learned in the {len(areas)} busiest areas." if areas else ""
    return _Routes(extent, route_map, about, matched)


def _adopt(given: RouteMap, traffic: Traffic, *also: Collector[Any]) -> _Routes:
    gathered, in_area = Extent(), Collector(partial(has_position_in, given.area))
    collect(traffic, gathered, in_area, *also)
    extent = gathered.area()
    if not any(in_area.parts):
        about = "No position lies in the route map's area, so its routes are left out."
        return _Routes(extent, RouteMap(extent), about)
    about = "Routes and anomalies cover the route map's area only."
    return _Routes(extent, given, about, covered=given.area)
