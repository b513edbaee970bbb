"""Where tracks cut lines or the edges of polygons. Both run straight in degrees between points."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.angles import wrapped
from wakeline.geo.shapes import Geometries
from wakeline.geo.sphere import METRES_PER_DEGREE, wrap
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.stops import MOVING, UNKNOWN

# Between two cuts, a ship must get this far from the boundary for them to count as two:
CLEAR_M = 100.0  # under way, beyond its GPS's error,
SWING_M = 1000.0  # and at rest, beyond its swing at anchor
_LONGEST_UNKNOWN_S = 2 * 3600.0  # a gap that is neither stop nor trip is taken as a straight line
_STEPS_IN_A_BOX = 64
_LONGEST_EDGE = 45.0  # degrees


class Cuts(NamedTuple):
    """In the order of shape, track and time."""

    shape: Ints
    part: Ints  # of a shape made of several lines
    at: Floats  # the fix before, plus the share of the step from it
    to_left: Mask  # of the line, as it was drawn

    @property
    def fix(self) -> Ints:
        return self.at.astype(np.int64)

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(self.shape[rows], self.part[rows], self.at[rows], self.to_left[rows])


@dataclass(frozen=True)
class Boundaries:
    edges: Floats  # rows of longitude and latitude, from and to
    shape: Ints  # of each edge; ascending
    part: Ints

    @classmethod
    def of(cls, lines: Geometries) -> Self:
        parts, shape = shapely.get_parts(lines, return_index=True)
        points, part = shapely.get_coordinates(
            shapely.segmentize(parts, _LONGEST_EDGE), return_index=True
        )
        points[:, 0] = wrapped(points[:, 0])
        joined = part[1:] == part[:-1]
        part = part[1:][joined]
        return cls(np.hstack([points[:-1], points[1:]])[joined], shape[part], part)

    def cuts(self, tracks: Tracks) -> Cuts:
        """Every one, however close together. The cost is the steps that pass near an edge."""
        starts = np.union1d(np.arange(0, len(tracks.time), _STEPS_IN_A_BOX), tracks.offsets[:-1])
        last = tracks.offsets[tracks.offsets.searchsorted(starts, "right")] - 1
        ends = np.minimum(np.append(starts[1:], len(tracks.time)), last)
        corners = (
            end(end.reduceat(axis, starts), axis[ends])
            for end in (np.minimum, np.maximum)
            for axis in (tracks.lon, tracks.lat)
        )
        box, edge = self._tree.query(_boxes(*corners))
        found = np.empty((3, 0))
        steps = tracks.lon, tracks.lat, starts[box], ends[box], self.edges, edge.astype(np.int64)
        found = np.empty((3, _cut(*steps, found)))  # count, then store
        _cut(*steps, found)
        edge = found[0].astype(np.int64)
        cuts = Cuts(self.shape[edge], self.part[edge], found[1], found[2] > 0)
        return cuts.take(np.lexsort((edge, cuts.at, cuts.shape)))

    def got_clear(self, fleet: Fleet, shape: Ints, first: Ints, last: Ints, metres: Floats) -> Mask:
        """Whether any fix from `first` to `last` is further than so many metres from the shape."""
        clear, tracks = np.zeros(len(shape), np.bool_), fleet.tracks
        edges = self.shape.searchsorted(shape), self.shape.searchsorted(shape, "right")
        _clear(tracks.lon, tracks.lat, first, last, self.edges, *edges, metres, clear)
        return clear

    def apart(self, fleet: Fleet, shape: Ints, before: Ints, after: Ints) -> Mask:
        """Whether the ship got clear between cuts in the steps from fixes `before` and `after`."""
        under_way = (fleet.states[before] == MOVING) & (fleet.states[after] == MOVING)
        return self.got_clear(
            fleet, shape, before + 1, after, np.where(under_way, CLEAR_M, SWING_M)
        )

    @cached_property
    def _tree(self) -> Any:
        ends = self.edges.reshape(-1, 2, 2)
        return shapely.STRtree(_boxes(*ends.min(axis=1).T, *ends.max(axis=1).T))


def followed_runs(fleet: Fleet) -> Ints:
    """Offsets of the runs of fixes between which a ship's way is taken as known."""
    time, unknown = fleet.tracks.time, np.flatnonzero(fleet.states[:-1] == UNKNOWN)
    lost = unknown[time[unknown + 1] - time[unknown] > _LONGEST_UNKNOWN_S]
    return np.union1d(fleet.tracks.offsets, lost + 1)


def fixes_at(tracks: Tracks, at: Floats) -> tuple[Floats, Floats, Floats]:
    """Time, longitude and latitude at fractional fixes."""
    fix = at.astype(np.int64)
    share, after = at - fix, np.ceil(at).astype(np.int64)
    time, east, north = (c[after] - c[fix] for c in (tracks.time, tracks.lon, tracks.lat))
    lon = wrapped(tracks.lon[fix] + share * wrapped(east))
    return tracks.time[fix] + share * time, lon, tracks.lat[fix] + share * north


def _boxes(west: Floats, south: Floats, east: Floats, north: Floats) -> Geometries:
    """Whatever crosses the antimeridian gets the world's whole width."""
    across = east - west > 180
    return shapely.box(np.where(across, -180, west), south, np.where(across, 180, east), north)


@kernel
def _cut(
    lon: Floats, lat: Floats, first: Ints, last: Ints, edges: Floats, edge: Ints, found: Floats
) -> int:
    """A point on a line is to its right, so a fix on an edge or a step at a corner cuts once."""
    count = 0
    for n in range(len(edge)):
        x0, y0, x1, y1 = edges[edge[n], 0], edges[edge[n], 1], edges[edge[n], 2], edges[edge[n], 3]
        dx, dy, before = wrap(x1 - x0), y1 - y0, 0.0
        for i in range(first[n], last[n] + 1):
            left = dx * (lat[i] - y0) - dy * wrap(lon[i] - x0)
            if (i > first[n]) & ((left > 0) != (before > 0)):
                east, north = wrap(lon[i] - lon[i - 1]), lat[i] - lat[i - 1]
                start = east * (y0 - lat[i]) - north * wrap(x0 - lon[i])
                end = east * (y1 - lat[i]) - north * wrap(x1 - lon[i])
                if ((start > 0) != (end > 0)) & (abs(wrap(lon[i] - x0)) < 90):
                    if count < found.shape[1]:
                        found[0, count], found[2, count] = edge[n], left
                        found[1, count] = i - 1 + min(before / (before - left), 1 - 1e-6)
                    count += 1
            before = left
    return count


@kernel
def _clear(
    lon: Floats,
    lat: Floats,
    first: Ints,
    last: Ints,
    edges: Floats,
    first_edge: Ints,
    end_edge: Ints,
    metres: Floats,
    clear: Mask,
) -> None:
    for n in range(len(first)):
        i = first[n]
        while (i <= last[n]) & (not clear[n]):
            narrowing, e, clear[n] = math.cos(math.radians(lat[i])), first_edge[n], True
            while (e < end_edge[n]) & clear[n]:
                x, y = wrap(edges[e, 0] - lon[i]) * narrowing, edges[e, 1] - lat[i]
                dx, dy = wrap(edges[e, 2] - edges[e, 0]) * narrowing, edges[e, 3] - edges[e, 1]
                share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
                apart = (x + share * dx) ** 2 + (y + share * dy) ** 2
                clear[n] = apart > (metres[n] / METRES_PER_DEGREE) ** 2
                e += 1
            i += 1
