"""The one pass over the traffic: everything that a part can say by itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.anomalies.checks import (
    drifting,
    fast,
    meeting,
    off_route,
    position_jump,
    shared_identity,
    slow,
    stopped,
    sudden_stop,
    u_turn,
    wrong_way,
)
from wakeline.anomalies.checks.silence import Reception, reception_and_gaps
from wakeline.anomalies.context import Context
from wakeline.anomalies.lanes import Lanes
from wakeline.geo.area import Area
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet

_LANE_CHECKS = (
    *(wrong_way.wrong_way, off_route.off_route, u_turn.u_turns),
    *(stopped.stopped, slow.slow, fast.fast),
)
_TRACK_CHECKS = (drifting.drifting, drifting.drifting_without_heading, sudden_stop.sudden_stops)
_TABLES = ("voyages", "trips", "findings", "gaps", "stop_counts", "idle_spots")


@dataclass(frozen=True)
class PartialResults:
    """Every table has a `track` column, which indexes `ids`. None has a row for each position."""

    ids: pl.Series
    voyages: pl.DataFrame
    trips: pl.DataFrame  # those on a route
    findings: pl.DataFrame
    gaps: pl.DataFrame
    stop_counts: pl.DataFrame
    idle_spots: pl.DataFrame
    reception: Reception

    @classmethod
    def of(
        cls, maps: Sequence[tuple[RouteNetwork, TrafficBaseline]], area: Area | None, whole: Fleet
    ) -> Self:
        fleet = whole if area is None else whole.clip(area)
        context = Context(fleet)
        findings = [check(context) for check in _TRACK_CHECKS]
        findings.append(position_jump.position_jumps(context, whole))
        findings.append(shared_identity.shared_identities(context, whole.tracks))
        for network, baseline in maps:
            lanes = Lanes.of(context, network, baseline)
            findings += [check(lanes) for check in _LANE_CHECKS]
        reception, gaps = reception_and_gaps(context)
        return cls(
            fleet.ids(fleet.tracks),
            _spans(replace(fleet.voyages, vessel=fleet.voyage_track)),
            _trips_on_routes(
                replace(fleet.trips, vessel=fleet.trip_track), [network for network, _ in maps]
            ),
            pl.concat(findings),
            gaps,
            meeting.stop_counts(context),
            meeting.idle_spots(context),
            reception,
        )

    @classmethod
    def concat(cls, parts: Iterable[Self]) -> Self:
        ids: list[pl.Series] = []
        tables: dict[str, list[pl.DataFrame]] = {name: [] for name in _TABLES}
        reception = Reception(*np.empty((3, 0), np.int64))
        for part in parts:
            for name, frames in tables.items():
                frames.append(
                    getattr(part, name).with_columns(pl.col("track") + sum(map(len, ids)))
                )
            ids.append(part.ids)
            reception += part.reception
        joined = {name: pl.concat(frames) for name, frames in tables.items()}
        return cls(pl.concat(ids), reception=reception, **joined)


def _spans(pieces: Tracks) -> pl.DataFrame:
    return pl.DataFrame({"track": pieces.vessel, "start": pieces.start, "end": pieces.end})


def _trips_on_routes(trips: Tracks, maps: Sequence[RouteNetwork]) -> pl.DataFrame:
    ids = pl.repeat(None, len(trips), dtype=pl.String, eager=True)
    for route_map in maps:
        names = pl.Series([*route_map.ids, None], dtype=pl.String)
        ids = ids.fill_null(names.gather(route_map.match(trips).route))
    return _spans(trips).with_columns(route=ids).drop_nulls()
