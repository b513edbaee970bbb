"""Tracks in Earth-centred metres, with what it takes to find those near a line."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.resample import to_space


@dataclass(frozen=True)
class Paths:
    """Path `i` is the points `offsets[i]:offsets[i + 1]`, and lies within a ball."""

    points: Floats  # (points, 3)
    offsets: Ints
    legs: Floats  # metres from the point before; 0 at the start of a path
    length: Floats
    centre: Floats  # (paths, 3)
    radius: Floats

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        return cls.through(to_space(tracks.lon, tracks.lat), tracks.offsets)

    @classmethod
    def through(cls, points: Floats, offsets: Ints) -> Self:
        starts = offsets[:-1]
        legs = norm(np.diff(points, axis=0, prepend=points[:1]))
        legs[starts] = 0.0
        low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        length = np.add.reduceat(legs, starts)
        return cls(points, offsets, legs, length, (low + high) / 2, norm(high - low) / 2)

    def __len__(self) -> int:
        return len(self.length)

    def __getitem__(self, path: int) -> Floats:
        return self.points[self.offsets[path] : self.offsets[path + 1]]

    def rows(self, chosen: Ints) -> tuple[Ints, Ints]:
        """The rows of the chosen paths' points, and where each path starts among them."""
        first = self.offsets[chosen]
        sizes = self.offsets[chosen + 1] - first
        offsets = offsets_of(sizes)
        return np.repeat(first - offsets[:-1], sizes) + np.arange(offsets[-1]), offsets


def norm(vectors: Floats) -> Floats:
    """The length of each vector on the last axis."""
    return np.asarray(np.sqrt(np.einsum("...a,...a->...", vectors, vectors)))


def distance_along(line: Floats) -> Floats:
    """Metres from the start of a line to each of its points."""
    return np.concatenate([[0.0], np.cumsum(norm(line[1:] - line[:-1]))])


def points_at(line: Floats, along: Floats, wanted: Floats) -> Floats:
    """The points at `wanted`, on a line whose own points are at `along`."""
    return np.array([np.interp(wanted, along, axis) for axis in line.T]).T.copy()
