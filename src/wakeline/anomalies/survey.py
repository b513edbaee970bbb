"""The one pass over the traffic: everything that a part can say by itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wakeline.anomalies import company, course, identity, speed, way_lost
from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scene import Scene
from wakeline.anomalies.silence import Reception, listen
from wakeline.geo.area import Area
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import VOYAGES, cut
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.trips import CROSSINGS, split_at_turnarounds

_LANE_CHECKS = (
    *(course.wrong_way, course.off_route, course.u_turns),
    *(speed.stopped, speed.slow, speed.fast),
)
_TRACK_CHECKS = (way_lost.drifting, way_lost.drifting_without_heading, way_lost.sudden_stops)
_TABLES = ("voyages", "trips", "findings", "gaps", "stays", "lingerings")


@dataclass(frozen=True)
class Survey:
    """Every table has a `track` column, which indexes `ids`. None has a row for each position."""

    ids: pl.Series
    voyages: pl.DataFrame
    trips: pl.DataFrame  # those on a route
    findings: pl.DataFrame
    gaps: pl.DataFrame
    stays: pl.DataFrame
    lingerings: pl.DataFrame
    reception: Reception

    @classmethod
    def of(
        cls, maps: Sequence[tuple[RouteNetwork, TrafficBaseline]], area: Area | None, whole: Fleet
    ) -> Self:
        fleet = whole if area is None else whole.clip(area)
        scene = Scene(fleet)
        findings = [check(scene) for check in _TRACK_CHECKS]
        findings.append(identity.position_jumps(scene, whole))
        findings.append(identity.shared_identities(scene, whole.tracks))
        for network, baseline in maps:
            lanes = Lanes.of(scene, network, baseline)
            findings += [check(lanes) for check in _LANE_CHECKS]
        reception, gaps = listen(scene)
        # Numbered by track instead of vessel, so that the pieces name their hull.
        hulls = replace(scene.legs.fixes, vessel=np.arange(len(fleet.tracks)))
        return cls(
            fleet.ids(fleet.tracks),
            _spans(cut(hulls, VOYAGES)[0]),
            _trips_on_routes(hulls, [network for network, _ in maps]),
            pl.concat(findings),
            gaps,
            company.stays(scene),
            company.lingerings(scene),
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


def _trips_on_routes(hulls: Tracks, maps: Sequence[RouteNetwork]) -> pl.DataFrame:
    trips = split_at_turnarounds(cut(hulls, CROSSINGS)[0]) if maps else hulls.take([])
    ids = pl.repeat(None, len(trips), dtype=pl.String, eager=True)
    for route_map in maps:
        names = pl.Series([*route_map.ids, None], dtype=pl.String)
        ids = ids.fill_null(names.gather(route_map.match(trips).route))
    return _spans(trips).with_columns(route=ids).drop_nulls()
