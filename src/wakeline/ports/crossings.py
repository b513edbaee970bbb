"""Ships crossing lines: once for each time that they went from one side to the other."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import shapely

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.shapes import DIGITS, Geometries
from wakeline.geo.sphere import KNOT, distances
from wakeline.ports.boundaries import CLEAR_M, SWING_M, Boundaries, Cuts, fixes_at, followed_runs
from wakeline.tracks.arrays import Tracks, as_datetimes
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.stops import MOVING

# In opposite pairs.
_DIRECTIONS = ["northbound", "southbound", "eastbound", "westbound", "inbound", "outbound"]
_REPORTED_SPEED_S = 600.0  # across a longer step, the speed made good says more


@dataclass(frozen=True)
class Gates:
    boundaries: Boundaries
    leftward: Ints  # for each part of a line, which of `_DIRECTIONS` leads to its left

    @classmethod
    def of(cls, lines: Geometries) -> Self:
        """A line takes the shorter way round between two points."""
        parts, shape = shapely.get_parts(lines, return_index=True)
        points, part = shapely.get_coordinates(parts, return_index=True)
        across = np.append(0, wrapped(np.diff(points[:, 0])) - np.diff(points[:, 0])).cumsum()
        points[:, 0] += (across - across[part.searchsorted(part)]).round()
        parts = shapely.linestrings(points, indices=part)
        start, end = (shapely.get_coordinates(shapely.get_point(parts, at)) for at in (0, -1))
        east, north = (end - start).T
        east *= np.cos(np.radians(start[:, 1]))
        leftward = np.select(
            [shapely.is_closed(parts), np.abs(east) >= np.abs(north)],
            [5 - shapely.is_ccw(parts), 1 * (east < 0)],
            2 + (north > 0),
        )
        return cls(Boundaries.of(shapely.multilinestrings(parts, indices=shape)), leftward)

    def crossed(self, fleet: Fleet) -> tuple[Cuts, int]:
        """The crossings, and how many more lie in gaps too long to tell the ship's way."""
        cuts, runs = self.boundaries.cuts(fleet.tracks), followed_runs(fleet)
        in_gap = np.isin(cuts.fix + 1, runs)
        cuts = cuts.take(~in_gap)
        shape, fix, run = cuts.shape, cuts.fix, runs.searchsorted(cuts.fix, "right") - 1
        # Cuts that the ship did not get clear between are one crossing, or none if they cancel.
        starts = (np.diff(shape, prepend=-1) != 0) | (np.diff(run, prepend=-1) != 0)
        (later,) = (~starts).nonzero()
        starts[later] = self.boundaries.apart(fleet, shape[later], fix[later - 1], fix[later])
        group, way = starts.cumsum() - 1, 1 - 2 * (self._direction(cuts) % 2)
        (rows,) = (way * np.bincount(group, way)[group] > 0).nonzero()
        rows = rows[np.diff(group[rows], append=len(group)) > 0]
        # A ship that lay on the line all the time that it was heard came from neither side.
        reach = np.where(np.bincount(group)[group[rows]] > 1, SWING_M, CLEAR_M)
        heard = runs[run[rows]], runs[run[rows] + 1] - 1
        real: Mask = np.bincount(group, fleet.states[fix] == MOVING)[group[rows]] > 0
        real |= self.boundaries.got_clear(fleet, shape[rows], *heard, np.where(real, 0, reach))
        return cuts.take(rows[real]), int(in_gap.sum())

    def crossings(self, fleet: Fleet) -> tuple[pl.DataFrame, int]:
        """The same as a table, in which `shape` is a line's number."""
        tracks, (cuts, unknown) = fleet.tracks, self.crossed(fleet)
        time, lon, lat = fixes_at(tracks, cuts.at)
        track = tracks.offsets.searchsorted(cuts.fix, "right") - 1
        table = fleet.ships(tracks.vessel[track]).with_columns(
            shape=cuts.shape,
            time=as_datetimes(time.round()),
            direction=pl.Series(_DIRECTIONS).gather(self._direction(cuts)),
            sog=_speed(tracks, cuts).round(1),
            lon=lon.round(DIGITS),
            lat=lat.round(DIGITS),
        )
        return table, unknown

    def _direction(self, cuts: Cuts) -> Ints:
        return self.leftward[cuts.part] ^ ~cuts.to_left


def _speed(tracks: Tracks, cuts: Cuts) -> Floats:
    a, b = cuts.fix, cuts.fix + 1
    seconds = tracks.time[b] - tracks.time[a]
    made_good = distances(tracks.lon[a], tracks.lat[a], tracks.lon[b], tracks.lat[b]) / seconds
    reported = tracks.sog[a] + (cuts.at - a) * (tracks.sog[b] - tracks.sog[a])
    return np.where(np.isnan(reported) | (seconds > _REPORTED_SPEED_S), made_good / KNOT, reported)
