"""Find abnormal voyages, and say why."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, Unpack

import polars as pl

from wakeline.anomalies import tables
from wakeline.anomalies.partial_results import PartialResults
from wakeline.anomalies.scores import FALSE_ALARM_RATE, threshold
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.pipeline.matched_trips import MatchedTrips
from wakeline.pipeline.passes import Collector, one_pass
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.pipeline.routes import TooLittleTraffic, TripSample, measure_use
from wakeline.pipeline.wanted import WantedShips
from wakeline.tracks.traffic import Reading, Source, Traffic, opened

log = logging.getLogger("wakeline")

Map = RouteMap | str | os.PathLike[str]
_TABLES = {"voyage": tables.per_voyage, "event": tables.per_event}


def find_anomalies(
    source: Source,
    routes: Map | Sequence[Map] | None = None,
    *,
    per: Literal["voyage", "event"] = "voyage",
    false_alarm_rate: float = FALSE_ALARM_RATE,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Score every voyage, worst first.

    The columns are `mmsi, start, end, route, score, flagged, reason, explanation`, and the `time,
    lon, lat` of the worst moment. With `per="event"` each finding is a row, with its own `start`
    and `end`, `voyage_start` and `trip`. About one voyage in `10 ** score` scores as high, and
    those rarer than `false_alarm_rate` are flagged.

    `routes` is a map, to whose area the positions are clipped. Without one, it is learned from
    the positions. A list of maps clips nothing, and each judges its own waters; an empty list
    runs only the checks that need no map. `mmsi` and `type` choose rows of the result: the other
    ships are still read, as witnesses.
    """
    if per not in _TABLES:
        raise WakelineError(f"Rows can be per voyage or per event, not per {per}.")
    limit = threshold(false_alarm_rate)
    maps, area = None, None
    if isinstance(routes, RouteMap | str | os.PathLike):
        maps = [as_route_map(routes)]
        area = maps[0].area
    elif routes is not None:
        maps = [as_route_map(each) for each in routes]
    wanted = WantedShips(reading)
    reading.setdefault("single_pass", maps is not None)
    with opened(source, **reading) as traffic:
        if maps is None:
            maps, matched = _learned(traffic, wanted)
            results = run_checks(traffic, maps, area)
        else:
            matched = [MatchedTrips(each) for each in maps]
            results = run_checks(traffic, maps, area, wanted, *matched)
            wanted.refuse_none()
    if area is not None and results.ids.is_empty():
        raise WakelineError(
            "No position lies in the route map's area; leave out --routes to learn a map of "
            "these waters."
        )
    table = _TABLES[per](results, limit, _first_routes(matched))
    return wanted.rows_of(table)


def run_checks(
    traffic: Traffic, maps: Sequence[RouteMap], area: Area | None, *also: Collector[Any]
) -> PartialResults:
    """The last pass: every check, on the positions in the `area`."""
    if traffic.selection.limits_vessels:
        traffic.tally.note("Only some vessels were read, so meetings and silences go unseen.")
    judges = [(each, each.baseline) for each in maps if each.baseline]
    check = partial(PartialResults.of, judges, area)
    return PartialResults.concat(one_pass(traffic, check, *also))


def _learned(traffic: Traffic, wanted: WantedShips) -> tuple[list[RouteMap], list[MatchedTrips]]:
    """The traffic's own map and the trips on it, or neither."""
    trips = TripSample.of(traffic, wanted)
    wanted.refuse_none()
    try:
        route_map, matched = measure_use(traffic, *trips.find_routes(), transits=False)
    except TooLittleTraffic:
        log.info("Too little traffic to learn routes: only the checks that need no map were run.")
        return [], []
    return [route_map], [matched]


def _first_routes(matched: Sequence[MatchedTrips]) -> pl.DataFrame:
    """Each `trip` that is on a `route`, by the first map that has one for it."""
    none = pl.DataFrame(schema={"trip": pl.String, "route": pl.String})
    routes = pl.concat([none, *(each.routes().select(none.columns) for each in matched)])
    return routes.drop_nulls().unique("trip", keep="first", maintain_order=True)
