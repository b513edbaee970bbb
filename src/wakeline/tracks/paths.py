"""Tracks in Earth-centred metres, measured only where the ship was heard."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.resample import BLOCK, to_space

# A leg is a gap in reception if it lasts so many of the track's usual intervals, within limits.
_GAP_INTERVALS, _SHORTEST_GAP_S, _ALWAYS_GAP_S = 3.5, 600.0, 3600.0
# A simplified leg strays from the fixes by at most so many metres plus a share of its length.
_TOLERANCE_M, _TOLERANCE_SHARE = 15.0, 0.015
_LONGEST_LEG_M, _FEWEST_LEGS = 4000.0, 16


@dataclass(frozen=True)
class Paths:
    """Path `i` is the points `offsets[i]:offsets[i + 1]`."""

    points: Floats  # (points, 3)
    offsets: Ints
    legs: Floats  # metres from the point before; 0 at the start of a path and after a gap

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        """The way that a ship took through a gap is unknown, so that leg has no length."""
        paths = cls.through(to_space(tracks.lon, tracks.lat), tracks.offsets)
        paths.legs[after_gap(tracks)] = 0.0
        return paths

    @classmethod
    def through(cls, points: Floats, offsets: Ints) -> Self:
        legs = np.empty(len(points))
        for first in range(1, len(points), BLOCK):
            block = points[first - 1 : first + BLOCK]
            legs[first : first + BLOCK] = norm(block[1:] - block[:-1])
        legs[offsets[:-1]] = 0.0
        return cls(points, offsets, legs)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, path: int) -> Floats:
        return self.points[self.offsets[path] : self.offsets[path + 1]]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def length(self) -> Floats:
        return np.add.reduceat(self.legs, self.offsets[:-1])

    @cached_property
    def radius(self) -> Floats:
        """Half the diagonal of the box around each path."""
        starts = self.offsets[:-1]
        low, high = (end.reduceat(self.points, starts) for end in (np.minimum, np.maximum))
        return norm(high - low) / 2

    @cached_property
    def along(self) -> Floats:
        """Metres to each point, through one path after another."""
        return np.cumsum(self.legs)

    def points_at(self, along: Floats) -> Floats:
        """The points at these values of `along`, on a new last axis of three."""
        after = np.minimum(self.along.searchsorted(along), len(self.legs) - 1)
        back = (self.along[after] - along) / np.maximum(self.legs[after], 1e-3)
        ends = self.points[after]
        return np.asarray(ends + back[..., None] * (self.points[after - 1] - ends))

    def take(self, chosen: Ints) -> Self:
        offsets = offsets_of(self.sizes[chosen])
        rows = np.repeat(self.offsets[chosen] - offsets[:-1], self.sizes[chosen])
        rows += np.arange(offsets[-1])
        return type(self)(self.points.take(rows, axis=0), offsets, self.legs[rows])

    def split(self, starts: Mask) -> Self:
        """With a new path from each point under the mask."""
        starts = starts.copy()
        starts[self.offsets[:-1]] = True
        offsets = np.append(np.flatnonzero(starts), len(starts))
        return type(self)(self.points, offsets, np.where(starts, 0.0, self.legs))

    def simplified(self) -> Self:
        """Without the points that say little about the shape. The paths must have no gaps."""
        kept = np.ones(len(self.legs), np.bool_)
        _simplify(self.points, self.legs, self.offsets, self.length, kept)
        rows = np.flatnonzero(kept)
        return self.through(self.points.take(rows, axis=0), rows.searchsorted(self.offsets))


def after_gap(tracks: Tracks) -> Mask:
    """The points that end a gap in reception."""
    starts = tracks.offsets[:-1]
    seconds = np.maximum(np.diff(tracks.time, prepend=0.0), 1.0)
    seconds[starts] = 1.0
    # The geometric mean, which the gaps themselves hardly move.
    usual = np.exp(np.add.reduceat(np.log(seconds), starts) / np.maximum(tracks.sizes - 1, 1))
    longest = np.clip(_GAP_INTERVALS * usual, _SHORTEST_GAP_S, _ALWAYS_GAP_S)
    return np.asarray(seconds > np.repeat(longest, tracks.sizes))


def norm(vectors: Floats) -> Floats:
    """The length of each vector on the last axis."""
    return np.asarray(np.sqrt(np.einsum("...a,...a->...", vectors, vectors)))


def distance_along(line: Floats) -> Floats:
    """Metres from the start of a line to each of its points."""
    return np.concatenate([[0.0], np.cumsum(norm(line[1:] - line[:-1]))])


def rows_at(table: Floats, rows: Floats) -> Floats:
    """Fractional rows of a table, interpolated."""
    before = np.minimum(rows.astype(np.int64), len(table) - 2)
    first = table.take(before, axis=0)
    return np.asarray(first + (rows - before)[:, None] * (table.take(before + 1, axis=0) - first))


@kernel
def _simplify(points: Floats, legs: Floats, offsets: Ints, length: Floats, kept: Mask) -> None:
    """A way of length s strays from its chord of length c by √(s² - c²) / 2 at most."""
    for path in range(len(length)):
        last, sailed = offsets[path], 0.0
        for i in range(offsets[path] + 1, offsets[path + 1] - 1):
            sailed += legs[i]
            way = sailed + legs[i + 1]
            x = points[i + 1, 0] - points[last, 0]
            y = points[i + 1, 1] - points[last, 1]
            z = points[i + 1, 2] - points[last, 2]
            stray = math.sqrt(abs(way * way - x * x - y * y - z * z)) / 2
            short = (way <= _LONGEST_LEG_M) & (way * _FEWEST_LEGS <= length[path])
            if short & (stray <= _TOLERANCE_M + _TOLERANCE_SHARE * way):
                kept[i] = False
            else:
                last, sailed = i, 0.0
