"""Clean positions, and positions cut into windows or trips, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Unpack, get_args

import numpy as np
import polars as pl

from wakeline.errors import WakelineError
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS, Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.segmentation import SEGMENTATION, Segmentation
from wakeline.tracks.summary import summarise
from wakeline.tracks.traffic import Reading, Source, Traffic, opened
from wakeline.tracks.voyage_data import in_force

Row = Literal["position", "track"]
_PARTICULARS = ["name", "imo", "call_sign", "length", "declared_type"]


def clean(source: Source, **reading: Unpack[Reading]) -> pl.DataFrame:
    """Every valid position with its vessel's particulars, by vessel and time.

    `hull` is 1, except where two ships share an id or a ship reappears out of reach.
    """
    reading.setdefault("voyage_data", True)
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        return pl.concat(traffic.map(clean_positions))


def cut_tracks(
    source: Source,
    cut: Literal["windows", "trips", "voyages"] | Cutting = "windows",
    *,
    min_points: int | None = None,
    per: Row = "position",
    geometry: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Positions with a `track` number, and for trips their `trip` id.

    With `per="track"` each is one row, and with `geometry` that has its line as WKB.
    A `Cutting` in place of a name cuts by its fixed rules, as for windows.
    """
    cutting = cutting_named(cut, min_points=min_points)
    reading.setdefault("particulars", per == "track")
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        return pl.concat(track_tables(traffic, cutting, per, geometry))


@dataclass(frozen=True)
class Segmenting:
    """A request for the fleet's own trips or voyages."""

    name: str
    settings: Segmentation = SEGMENTATION


def cutting_named(cut: str | Cutting, **thresholds: Any) -> Cutting | Segmenting:
    """With the thresholds that are not None changed. These then hold at any reporting rate."""
    changes = {name: value for name, value in thresholds.items() if value is not None}
    if cut in ("trips", "voyages"):
        if cut == "voyages" and "max_gap" in changes:
            changes["voyage_gap"] = changes["max_gap"]
        return Segmenting(str(cut), Segmentation(**changes))
    if isinstance(cut, str) and cut != "windows":
        raise WakelineError(f"--cut must be one of windows, trips, voyages, not '{cut}'.")
    if changes.keys() & {"min_points", "max_gap"}:
        changes["follow_rate"] = False
    return replace(WINDOWS if isinstance(cut, str) else cut, **changes)


def clean_positions(fleet: Fleet) -> pl.DataFrame:
    tracks = fleet.tracks
    hull = np.arange(1, len(tracks) + 1) - np.searchsorted(tracks.vessel, tracks.vessel)
    frame = _positions(fleet, tracks, _PARTICULARS, pl.Series("hull", hull, pl.Int32))
    vessel, time = np.repeat(tracks.vessel, tracks.sizes), tracks.time
    frame = frame.with_columns(fleet.vessels["beam"][vessel])
    if (hull > 1).any():
        order = np.argsort(vessel + 1j * time, kind="stable")  # quick, as it is nearly so
        frame, time = frame[order], time[order]
    return frame.with_columns(in_force(fleet.declarations, vessel, time))


def track_tables(
    traffic: Traffic, cutting: Cutting | Segmenting, per: Row, geometry: bool
) -> Iterator[pl.DataFrame]:
    """Part by part, with the tracks numbered on from 1."""
    if per not in get_args(Row):
        raise WakelineError(f"Rows can be per position or per track, not per {per}.")
    earlier = 0
    for frame in traffic.map(partial(_cut_table, cutting, per, geometry)):
        yield frame.with_columns(pl.col("track") + earlier)
        earlier += frame["track"][-1] if len(frame) else 0
    if not earlier:
        traffic.tally.note(f"No {cutting.name}: {_why_none(cutting)}")


def _why_none(cutting: Cutting | Segmenting) -> str:
    points = (cutting if isinstance(cutting, Cutting) else cutting.settings).min_points
    if isinstance(cutting, Segmenting) and points <= SEGMENTATION.min_points:
        return f"no vessel was seen to sail {cutting.settings.min_distance:.0f} m."
    return (
        f"no vessel sent {points} positions in a row under way. A lower --min-points may find some."
    )


def _cut_table(
    cutting: Cutting | Segmenting, per: Row, geometry: bool, fleet: Fleet
) -> pl.DataFrame:
    ids = []
    if isinstance(cutting, Cutting):
        tracks = fleet.cut(cutting)
    else:
        segments = fleet.segments(cutting.settings)
        journeys = segments.trips if cutting.name == "trips" else segments.voyages
        tracks, fleet.steps[cutting.name] = journeys.tracks, journeys.step
        if cutting.name == "trips":
            ids.append(segments.trip_ids)
    numbers = pl.Series("track", np.arange(len(tracks)) + 1)
    if per == "track":
        rows = summarise(fleet, tracks, geometry=geometry)
        return rows.select(numbers, *ids, pl.all())
    return _positions(fleet, tracks, ["declared_type"], numbers, *ids)


def _positions(
    fleet: Fleet, tracks: Tracks, particulars: list[str], *labels: pl.Series
) -> pl.DataFrame:
    """One row a point: the id, the fix, some particulars, and its track's labels."""
    per_track = fleet.vessels.select("mmsi", *particulars)[tracks.vessel].with_columns(labels)
    mmsi, *others = per_track[tracks.track_of_point].get_columns()
    return pl.DataFrame([mmsi, *tracks.to_frame().get_columns(), *others])
