"""Everything that one part of the traffic can say by itself, to be joined with the others."""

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
from wakeline.anomalies.checks.silence import reception_and_gaps
from wakeline.anomalies.context import Context
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.reception import Reception
from wakeline.anomalies.stop_places import count_stops
from wakeline.compiled import Ints
from wakeline.geo.area import Area
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.arrays import Tracks, offsets_of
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
    trips: pl.DataFrame  # with their ids, as `trip`
    findings: pl.DataFrame
    gaps: pl.DataFrame
    stop_counts: pl.DataFrame
    idle_spots: pl.DataFrame
    reception: Reception

    @classmethod
    def of(
        cls, maps: Sequence[tuple[RouteNetwork, TrafficBaseline]], area: Area | None, fleet: Fleet
    ) -> Self:
        context = Context(fleet, area)
        findings = [check(context) for check in _TRACK_CHECKS]
        findings.append(position_jump.position_jumps(context))
        findings.append(shared_identity.shared_identities(context))
        for network, baseline in maps:
            lanes = Lanes.of(context, network, baseline)
            findings += [check(lanes) for check in _LANE_CHECKS]
        reception, gaps = reception_and_gaps(context)
        return cls(
            fleet.ids(context.tracks),
            _in_area(context, fleet.voyages, fleet.voyage_track),
            _in_area(context, fleet.trips, fleet.trip_track, trip=fleet.trip_ids),
            pl.concat(findings),
            gaps,
            count_stops(context),
            meeting.idle_spots(context),
            reception,
        )

    @classmethod
    def concat(cls, parts: Iterable[Self]) -> Self:
        every = list(parts)
        sizes = [len(part.ids) for part in every]
        tables = {}
        for name in _TABLES:
            frames = [getattr(part, name) for part in every]
            before = offsets_of(sizes)[:-1].repeat([len(frame) for frame in frames])
            tables[name] = pl.concat(frames, rechunk=True).with_columns(pl.col("track") + before)
        reception = Reception.concat([part.reception for part in every])
        return cls(
            pl.concat([part.ids for part in every], rechunk=True), reception=reception, **tables
        )


def _in_area(context: Context, journeys: Tracks, track: Ints, **more: pl.Series) -> pl.DataFrame:
    """`track`, and the `start` and `end` of what lies in the area, for each that enters it."""
    journeys = replace(journeys, vessel=np.arange(len(journeys)))
    if context.area is not None:
        journeys = journeys.keep(context.area.contains(journeys.lon, journeys.lat))
    rows = journeys.vessel
    spans = {"track": context.renumbered(track[rows]), "start": journeys.start, "end": journeys.end}
    return pl.DataFrame(spans | {name: column.gather(rows) for name, column in more.items()})
