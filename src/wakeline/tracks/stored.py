"""Fleets that need no cleaning: those of a cleaned file, and those kept on disk between passes."""

from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.fixes import FIX_COLUMNS, MEASURES
from wakeline.ais.formats.cleaned import Cleaned, scan
from wakeline.ais.formats.frames import naming_damage
from wakeline.ais.schema.names import VOYAGE_DATA
from wakeline.ais.tally import Step
from wakeline.compiled import Ints
from wakeline.store.parts import part_bounds
from wakeline.store.scratch import reading_work_file, writing_work_file
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.fleet import Fleet


def summary(fleet: Fleet) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The fleet's share of `Cleaned.vessels` and `Cleaned.dropped`."""
    tracks, count = fleet.tracks, len(fleet.vessels)
    vessels = fleet.vessels.with_columns(
        rows=np.bincount(tracks.vessel, tracks.sizes, count).astype(np.int64),
        hulls=np.bincount(tracks.vessel, minlength=count),
    )
    dropped = (
        fixes.to_frame().select(fleet.ids(fixes)[fixes.track_of_point], pl.all(), jump=jump)
        for fixes, jump in ((fleet.jumps, True), (fleet.discarded, False))
    )
    return vessels, pl.concat(dropped)


@dataclass(frozen=True)
class CleanedPart:
    """Some vessels of a cleaned file."""

    path: Path
    first_row: int
    vessels: pl.DataFrame
    dropped: pl.DataFrame  # with `vessel`, their row in `vessels`
    voyage_data: bool

    @classmethod
    def split(cls, path: Path, cleaned: Cleaned, *, voyage_data: bool) -> list[Self]:
        vessels, sizes = cleaned.vessels, cleaned.vessels["rows"].to_numpy()
        numbers = vessels.select("mmsi", vessel=pl.int_range(pl.len()))
        dropped = cleaned.dropped.join(numbers, "mmsi", maintain_order="left")
        dropped = dropped.sort("vessel", maintain_order=True)
        starts, parts = offsets_of(sizes), []
        for first, end in pairwise(part_bounds(sizes)):
            own = dropped[slice(*np.searchsorted(dropped["vessel"], [first, end]))]
            own = own.with_columns(pl.col("vessel") - first)
            parts.append(
                cls(path.absolute(), int(starts[first]), vessels[first:end], own, voyage_data)
            )
        return parts

    def load(self) -> Fleet:
        sizes, several = self.vessels["rows"].to_numpy(), (self.vessels["hulls"] > 1).any()
        columns = [*FIX_COLUMNS, *["hull"] * several, *VOYAGE_DATA * self.voyage_data]
        with naming_damage(str(self.path)):
            rows = scan(self.path).slice(self.first_row, int(sizes.sum())).select(columns)
            frame = rows.collect(engine="in-memory")
        tracks = _tracks(frame, sizes)
        declarations = _declarations(frame, tracks)
        if several:
            tracks = _by_hull(tracks, frame["hull"].to_numpy())
        jumps, discarded = (
            _tracks(fixes, np.bincount(fixes["vessel"], minlength=len(sizes)))
            for fixes in (self.dropped.filter("jump"), self.dropped.filter(jump=False))
        )
        vessels = self.vessels.drop("rows", "hulls")
        return Fleet(tracks, vessels, jumps, discarded, declarations, Step(len(frame)))


@dataclass(frozen=True)
class KeptFleet:
    """A fleet whose positions wait in the work folder for the next pass."""

    path: Path
    rest: Fleet  # without them
    arrays: int

    @classmethod
    def of(cls, fleet: Fleet, path: Path) -> Self:
        arrays = [*(getattr(fleet.tracks, column.name) for column in fields(Tracks)), *fleet.found]
        with writing_work_file(path) as file:
            for array in arrays:
                np.save(file, array)
        return cls(path, fleet.with_tracks(fleet.tracks.take([])), len(arrays))

    def load(self) -> Fleet:
        with reading_work_file(self.path) as file:
            arrays, columns = [np.load(file) for _ in range(self.arrays)], len(fields(Tracks))
        return self.rest.with_tracks(Tracks(*arrays[:columns]), arrays[columns:])


def _tracks(frame: pl.DataFrame, sizes: Ints) -> Tracks:
    """One for each vessel that has any of these rows."""
    # Polars' own arrays are read-only, for which every loop would be compiled again.
    measures = {name: frame[name].to_numpy(writable=True) for name in MEASURES[1:]}
    return Tracks(
        time=frame["time"].to_physical().to_numpy() / 1e6,
        **measures,
        nav_status=frame["nav_status"].fill_null(-1).to_numpy(writable=True),
        offsets=offsets_of(sizes[sizes > 0]),
        vessel=np.flatnonzero(sizes),
    )


def _by_hull(tracks: Tracks, hull: Ints) -> Tracks:
    hulls = np.maximum.reduceat(hull, tracks.offsets[:-1])
    track = np.repeat(offsets_of(hulls)[:-1], tracks.sizes) + hull - 1
    points = np.argsort(track, kind="stable")
    return tracks.gather(points, offsets_of(np.bincount(track)), np.repeat(tracks.vessel, hulls))


def _declarations(frame: pl.DataFrame, tracks: Tracks) -> pl.DataFrame:
    """The rows at which a vessel's draught or destination changes."""
    if "draught" not in frame.columns:
        columns = {"vessel": pl.Int32, "time": pl.Float64, "draught": pl.Float64}
        return pl.DataFrame(schema=columns | {"destination": pl.String})
    vessel = np.repeat(tracks.vessel, tracks.sizes).astype(np.int32)
    stated = frame.select(*VOYAGE_DATA, vessel=vessel, time=tracks.time)
    each = pl.col("vessel", *VOYAGE_DATA)
    return stated.filter(pl.any_horizontal(each.ne_missing(each.shift())))
