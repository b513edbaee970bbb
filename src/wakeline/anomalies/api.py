"""Find abnormal voyages, and say why."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Literal, Unpack

import polars as pl

from wakeline.anomalies import tables
from wakeline.anomalies.scores import FALSE_ALARM_RATE, threshold
from wakeline.anomalies.survey import Survey
from wakeline.errors import WakelineError
from wakeline.routes.api import TooLittleTraffic, learn_routes
from wakeline.routes.route_map import RouteMap, as_route_map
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
    runs only the checks that need no map.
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
    with opened(source, **reading) as traffic:
        maps = [each for each in (_learned(traffic) if maps is None else maps) if each.routes]
        survey = Survey.concat(traffic.map(partial(Survey.of, maps, area)))
    if area is not None and survey.ids.is_empty():
        raise WakelineError(
            "No position lies in the route map's area; leave out --routes to learn a map of "
            "these waters."
        )
    return _TABLES[per](survey, limit)


def _learned(traffic: Traffic) -> list[RouteMap]:
    try:
        return [learn_routes(traffic)]
    except TooLittleTraffic:
        log.info("Too little traffic to learn routes: only the checks that need no map were run.")
        return []
