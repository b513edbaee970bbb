"""Find abnormal voyages, and say why."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Literal, Unpack

import polars as pl

from wakeline.ais.options import Selection
from wakeline.anomalies import tables
from wakeline.anomalies.partial_results import PartialResults
from wakeline.anomalies.scores import FALSE_ALARM_RATE, threshold
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.pipeline.routes import TooLittleTraffic, learn_routes
from wakeline.tracks.fleet import Fleet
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
    and `end`, and `voyage_start`. About one voyage in `10 ** score` scores as high, and those rarer
    than `false_alarm_rate` are flagged.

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
    wanted = Selection.of({"mmsi": reading.pop("mmsi", None), "type": reading.pop("type", None)})
    with opened(source, **reading) as traffic:
        if traffic.selection.limits_vessels:
            traffic.tally.note("Only some vessels were read, so meetings and silences go unseen.")
        ids = (
            pl.concat(traffic.map(partial(_wanted_ids, wanted))) if wanted.limits_vessels else None
        )
        if ids is not None and ids.is_empty():
            raise WakelineError("No vessel in the input fits --mmsi and --type; check them.")
        maps = _learned(traffic) if maps is None else maps
        judges = [(each, each.baseline) for each in maps if each.baseline]
        survey = PartialResults.concat(traffic.map(partial(PartialResults.of, judges, area)))
        matched = pl.concat(traffic.map(partial(_matched, maps, area)))
    if area is not None and survey.ids.is_empty():
        raise WakelineError(
            "No position lies in the route map's area; leave out --routes to learn a map of "
            "these waters."
        )
    table = _TABLES[per](survey, limit, matched)
    return table if ids is None else table.filter(pl.col("mmsi").is_in(ids.implode()))


def _matched(maps: Sequence[RouteMap], area: Area | None, fleet: Fleet) -> pl.DataFrame:
    trips, rows = fleet.trips_in(area)
    routes = pl.repeat(None, len(trips), dtype=pl.String, eager=True)
    for each in maps:
        names = pl.Series([*each.ids, None], dtype=pl.String)
        routes = routes.fill_null(names.gather(each.match(trips).route))
    return pl.DataFrame({"trip": fleet.trip_ids.gather(rows), "route": routes})


def _wanted_ids(wanted: Selection, fleet: Fleet) -> pl.Series:
    choices = {"mmsi": wanted.ids, "declared_type": wanted.types}
    fits = (pl.col(k).cast(pl.String).is_in(list(v)) for k, v in choices.items() if v is not None)
    return fleet.vessels.filter(fits)["mmsi"]


def _learned(traffic: Traffic) -> list[RouteMap]:
    try:
        return [learn_routes(traffic)]
    except TooLittleTraffic:
        log.info("Too little traffic to learn routes: only the checks that need no map were run.")
        return []
