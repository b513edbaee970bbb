"""Clean positions, and positions cut into windows or trips, as tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from wakeline.errors import WakelineError
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import TRIPS, VOYAGES, WINDOWS, Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, Traffic, opened
from wakeline.tracks.voyage_data import in_force

_CUTTINGS = {cutting.name: cutting for cutting in (WINDOWS, TRIPS, VOYAGES)}
_PARTICULARS = ["name", "imo", "call_sign", "length", "declared_type"]


def clean(source: Source, **reading: Unpack[Reading]) -> pl.DataFrame:
    """Every valid position with its vessel's particulars, by vessel and time.

    `hull` is 1, except where two ships share an id or a ship reappears out of reach.
    """
    reading.setdefault("voyage_data", True)
    with opened(source, **reading) as traffic:
        return pl.concat(traffic.map(clean_positions))


def cut_tracks(
    source: Source,
    cut: Literal["windows", "trips", "voyages"] | Cutting = "windows",
    *,
    min_points: int | None = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Positions with a `track` number. A `Cutting` in place of a name sets every threshold."""
    cutting = cutting_named(cut, min_points=min_points)
    reading.setdefault("particulars", False)
    with opened(source, **reading) as traffic:
        return pl.concat(track_positions(traffic, cutting))


def cutting_named(cut: str | Cutting, **thresholds: Any) -> Cutting:
    """With the thresholds that are not None changed. These then hold at any reporting rate."""
    if isinstance(cut, str) and cut not in _CUTTINGS:
        raise WakelineError(f"--cut must be one of {', '.join(_CUTTINGS)}, not '{cut}'.")
    cutting = _CUTTINGS[cut] if isinstance(cut, str) else cut
    changes = {name: value for name, value in thresholds.items() if value is not None}
    if changes.keys() & {"min_points", "max_gap"}:
        changes["follow_rate"] = False
    return replace(cutting, **changes)


def clean_positions(fleet: Fleet) -> pl.DataFrame:
    tracks = fleet.tracks
    hull = np.arange(1, len(tracks) + 1) - np.searchsorted(tracks.vessel, tracks.vessel)
    frame = _positions(fleet, tracks, _PARTICULARS, pl.Series("hull", hull, pl.Int32))
    vessel, time = np.repeat(tracks.vessel, tracks.sizes), tracks.time
    frame = frame.with_columns(fleet.vessels["beam"][vessel])
    if (hull > 1).any():
        order = np.lexsort((time, vessel))
        frame, time = frame[order], time[order]
    return frame.with_columns(in_force(fleet.declarations, vessel, time))


def track_positions(traffic: Traffic, cutting: Cutting) -> Iterator[pl.DataFrame]:
    """Part by part, with the tracks numbered on from 1."""
    earlier = 0
    for frame in traffic.map(partial(_cut_positions, cutting)):
        yield frame.with_columns(pl.col("track") + earlier)
        earlier += frame["track"][-1] if len(frame) else 0
    if not earlier:
        traffic.tally.note(
            f"No {cutting.name}: no vessel sent {cutting.min_points} positions in a row under way. "
            "A lower --min-points may find some."
        )


def _cut_positions(cutting: Cutting, fleet: Fleet) -> pl.DataFrame:
    pieces = fleet.cut(cutting)
    return _positions(
        fleet, pieces, ["declared_type"], pl.Series("track", np.arange(len(pieces)) + 1)
    )


def _positions(
    fleet: Fleet, tracks: Tracks, particulars: list[str], label: pl.Series
) -> pl.DataFrame:
    """One row a point: the id, the fix, some particulars, and its track's label."""
    per_track = fleet.vessels.select("mmsi", *particulars)[tracks.vessel].with_columns(label)
    mmsi, *others = per_track[tracks.track_of_point].get_columns()
    return pl.DataFrame([mmsi, *tracks.to_frame().get_columns(), *others])
