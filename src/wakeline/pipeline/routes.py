"""Learn a waterway's routes, and put every trip on one."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Unpack

import numpy as np
import polars as pl

from wakeline.anomalies.baseline import learn_baseline
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.learning.sampling import Labelled, sample
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.routes import geojson
from wakeline.routes.discovery import find_routes
from wakeline.routes.drawn import routes_as_drawn
from wakeline.routes.extent import covered_cells, enclosing
from wakeline.routes.growth import FEWEST_TRIPS
from wakeline.routes.matching import NO_ROUTE
from wakeline.routes.statistics import count_traffic, named
from wakeline.threads import map_on_threads
from wakeline.tracks.arrays import Tracks, as_datetimes
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.paths import Paths
from wakeline.tracks.traffic import Reading, Source, Traffic, opened

if TYPE_CHECKING:
    from wakeline.pipeline.waterway_classifier import WaterwayClassifier

log = logging.getLogger("wakeline")

MOST_TRIPS = 50_000  # that routes are shaped from; about two days of all US waters


class TooLittleTraffic(WakelineError):
    """No water is sailed often enough to call it a route."""


def learn_routes(
    source: Source,
    *,
    drawn: str | os.PathLike[str] | None = None,
    within: Sequence[Area] = (),
    **reading: Unpack[Reading],
) -> RouteMap:
    """The routes that the traffic keeps to, and what is normal in their area. Nothing is tuned.

    With `drawn`, a GeoJSON file such as an edited `RouteMap.export`, the routes are its lines,
    and only their speeds, counts and missing corridors are learned. With `within`, routes are
    sought in each of these areas and nowhere else.
    """
    lines = None if drawn is None else geojson.read(drawn)
    with opened(source, **reading) as traffic:
        trips, total, cells = _sample_trips(traffic)
        if lines is None:
            if within:
                routes = list(chain(*map_on_threads(find_routes, _by_area(trips, within))))
            else:  # Ctrl-C waits for a thread, so one long search stays on this one
                routes = find_routes(trips)
            if not routes:
                raise TooLittleTraffic(
                    f"Too little traffic to learn routes: a route needs {FEWEST_TRIPS} or more "
                    f"trips along the same water, and the data has {total:,} in all; give more "
                    "days or a busier area."
                )
        else:
            routes = routes_as_drawn(lines, trips)
            cells |= set().union(*(covered_cells(*route.corridor()) for route in routes))
        route_map = RouteMap(traffic.selection.area or enclosing(cells), tuple(routes))
        if total == len(trips):
            counts = count_traffic(route_map.match(trips).route, trips.vessel, len(routes))
        else:
            log.info("Shaped the routes from %s of %s trips.", f"{len(trips):,}", f"{total:,}")
            counts = np.sum(list(traffic.map(partial(_count_fleet, route_map))), axis=0)
        if not counts.any():
            raise TooLittleTraffic(
                f"No trip follows a line of {drawn}; give positions from the same waters, and "
                "draw each line in the direction of travel."
            )
        routes = [
            replace(route, trips=count, vessels=vessels, flow=route.flow * total / len(trips))
            for route, (count, vessels) in zip(routes, counts.tolist(), strict=True)
        ]
        route_map = replace(route_map, routes=named(routes))
        return replace(route_map, baseline=learn_baseline(traffic, route_map))


def assign_routes(
    source: Source,
    routes: RouteMap | str | os.PathLike[str],
    *,
    model: "WaterwayClassifier | str | os.PathLike[str] | None" = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """A row for each trip in the map's area: `mmsi, start, end, route, offset_m`.

    `route` is null for a trip that fits none, and `offset_m` is the mean distance from the centre
    line. With a `model`, that chooses the route of every trip that fits one.
    """
    route_map = as_route_map(routes)
    classifier = None if model is None else classifier_for(route_map, model)
    with opened(source, **reading) as traffic:
        parts = list(traffic.map(partial(_assign_fleet, route_map, classifier)))
    if not any(inside for _, inside in parts):
        raise WakelineError(
            f"No position lies in the route map's area ({_box(route_map.area)}); learn a map of "
            "these waters with `wakeline routes learn`."
        )
    table = pl.concat(frame for frame, _ in parts).sort("mmsi", "start", maintain_order=True)
    if table.is_empty():
        log.warning("No ship made a trip in the route map's area.")
    return table


def _sample_trips(traffic: Traffic) -> tuple[Tracks, int, set[int]]:
    """A bounded sample in canonical order, the number of all trips, and the cells with ships."""
    cells: set[int] = set()

    def parts() -> Iterator[Labelled]:
        for trips, covered in traffic.map(_trips_and_cells):
            cells.update(covered)
            yield trips

    kept, totals = sample(parts(), MOST_TRIPS, 1)
    trips = kept.tracks
    first = trips.offsets[:-1]
    order = np.lexsort((kept.keys, trips.lat[first], trips.lon[first], trips.start))
    return trips.take(order), int(totals[0]), cells


def _trips_and_cells(fleet: Fleet) -> tuple[Labelled, set[int]]:
    trips = fleet.trips
    labelled = Labelled.of(trips, fleet.ids(trips), np.zeros(len(trips), np.int64))
    return labelled, covered_cells(fleet.tracks.lon, fleet.tracks.lat)


def _by_area(trips: Tracks, areas: Sequence[Area]) -> Iterator[Tracks]:
    """Each trip goes to the first area that holds its middle."""
    middle = trips.offsets[:-1] + trips.sizes // 2
    inside = np.array([area.contains(trips.lon[middle], trips.lat[middle]) for area in areas])
    for first in inside & (inside.cumsum(axis=0) == 1):
        yield trips.take(first)


def _count_fleet(route_map: RouteMap, fleet: Fleet) -> Ints:
    trips = fleet.trips
    return count_traffic(route_map.match(trips).route, trips.vessel, len(route_map.routes))


def classifier_for(
    route_map: RouteMap, model: "WaterwayClassifier | str | os.PathLike[str]"
) -> "WaterwayClassifier":
    """The model, provided that the map has all its routes."""
    from wakeline.pipeline.waterway_classifier import WaterwayClassifier

    classifier = model if isinstance(model, WaterwayClassifier) else WaterwayClassifier.load(model)
    if unknown := sorted(set(classifier.routes_) - set(route_map.ids)):
        raise WakelineError(
            f"The model knows a route, {unknown[0]}, that this map lacks; train it on this map "
            "with `wakeline routes train`."
        )
    return classifier


def _assign_fleet(
    route_map: RouteMap, classifier: "WaterwayClassifier | None", fleet: Fleet
) -> tuple[pl.DataFrame, bool]:
    """The fleet's rows, and whether it has any position in the area."""
    trips = route_map.trips(fleet)
    fleet = fleet.clip(route_map.area)
    route, offset = route_map.match(trips)
    fits = route != NO_ROUTE
    if classifier is not None and fits.any():
        fitting = trips.take(fits)
        route[fits] = [route_map.ids.index(name) for name in classifier.predict_trips(fitting)]
        paths = Paths.of(trips)
        for index in np.unique(route[fits]):
            on = np.flatnonzero(route == index)
            passage = route_map.routes[index].geometry.follow(paths, on)
            offset[on] = np.where(passage.alongside > 0, passage.offset, np.nan)
    columns = {
        "mmsi": fleet.ids(trips),
        "start": as_datetimes(trips.start),
        "end": as_datetimes(trips.end),
        "route": pl.Series([*route_map.ids, None], dtype=pl.String).gather(route),
        "offset_m": pl.Series(offset.round(1), nan_to_null=True),
    }
    return pl.DataFrame(columns), len(fleet.tracks) > 0


def _box(area: Area) -> str:
    return f"--bbox={area.west:g},{area.south:g},{area.east:g},{area.north:g}"
