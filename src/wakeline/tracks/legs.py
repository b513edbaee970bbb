"""Tracks as legs of about two minutes, measured from positions alone."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE, wrap
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.segmentation import SHORTEST_LEG, STILL
from wakeline.tracks.turns import turning_points

_LONGEST = 3600.0  # a longer leg says nothing about the way between its ends


@dataclass(frozen=True)
class Legs:
    """Leg `i` runs from fix `i` to the next. A track's last fix has a leg of no length.

    Reported speed and course are not used: they may be missing, stale or false.
    """

    fixes: Tracks
    track: Ints
    seconds: Floats
    metres: Floats
    knots: Floats  # NaN across a long gap and at the end of a track
    course: Floats
    turning_points: Ints  # the fixes at which a ship began to give back the distance it had made

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        points, offsets = np.empty(len(tracks.time), np.int64), np.zeros_like(tracks.offsets)
        _thin(tracks.time, tracks.offsets, points, offsets)
        fixes = tracks.gather(points[: offsets[-1]], offsets, tracks.vessel)
        seconds, east, north = np.zeros((3, len(fixes.time)))
        _measure(fixes.time, fixes.lon, fixes.lat, offsets, seconds, east, north)
        metres = np.sqrt(east**2 + north**2)
        knots = metres / KNOT / np.where((seconds > 0) & (seconds <= _LONGEST), seconds, np.nan)
        course = 180 + np.degrees(np.arctan2(-east, -north))
        turns = turning_points(fixes.time, fixes.lon, fixes.lat, offsets)
        return cls(fixes, fixes.track_of_point, seconds, metres, knots, course, turns)

    @cached_property
    def log(self) -> Floats:
        """Metres sailed up to each fix, running on through all tracks. Whole, so sums are exact."""
        return running_total(self.metres * (self.knots >= STILL))

    @cached_property
    def clock(self) -> Floats:
        """Seconds up to each fix, likewise."""
        return running_total(self.seconds)

    def at(self, track: Ints, time: Floats) -> Ints:
        """The last fix of each track that is not after `time`; failing that, its first."""
        first = self.fixes.offsets[track]
        target = self.clock[first] + time - self.fixes.time[first]
        return self._within(track, np.searchsorted(self.clock, target, "right") - 1)

    def shift(self, fixes: Ints, along: Floats, by: float) -> Ints:
        """The nearest fix of the same track that is `by` away on `along` (`log` or `clock`)."""
        found = np.searchsorted(along, along[fixes] + by, "left" if by > 0 else "right") - (by <= 0)
        return self._within(self.track[fixes], found)

    def _within(self, track: Ints, fixes: Ints) -> Ints:
        return np.clip(fixes, self.fixes.offsets[track], self.fixes.offsets[track + 1] - 1)


def running_total(values: Floats | Mask) -> Floats:
    """The sum of the rounded values before each index, with the grand total at the end."""
    total = np.zeros(len(values) + 1)
    np.cumsum(np.rint(values, dtype=np.float64), out=total[1:])
    return total


@dataclass(frozen=True)
class Spells:
    """Runs of legs during which something held. Spell `i` is `members[bounds[i]:bounds[i + 1]]`."""

    legs: Legs
    members: Ints
    bounds: Ints

    @classmethod
    def of(cls, legs: Legs, members: Ints, bridge: float = 0.0) -> Self:
        """Group ascending legs, across interruptions of up to `bridge` seconds."""
        before, after = members[:-1], members[1:]
        pause = legs.fixes.time[after] - legs.fixes.time[before + 1]
        breaks = np.flatnonzero((pause > bridge) | (legs.track[before] != legs.track[after])) + 1
        ends = np.append(breaks, len(members)) if len(members) else breaks
        return cls(legs, members, np.append(0, ends))

    @property
    def first(self) -> Ints:
        """The fix at which each spell begins."""
        return self.members[self.bounds[:-1]]

    @property
    def last(self) -> Ints:
        """The fix at which each spell ends."""
        return self.members[self.bounds[1:] - 1] + 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    def minutes(self, weights: Floats | Mask | float = 1.0) -> Floats:
        """Each spell's length, counting every member leg by its weight."""
        return np.add.reduceat(self.legs.seconds[self.members] * weights, self.bounds[:-1]) / 60

    def mean(self, values: Floats | Mask) -> Floats:
        """The mean over time of one value for each member."""
        return self.minutes(values) / self.minutes()

    def peak(self, values: Floats) -> Ints:
        """Where in `members` each spell has its highest value."""
        highest = np.repeat(np.maximum.reduceat(values, self.bounds[:-1]), self.sizes)
        peaks = np.flatnonzero(values == highest)
        return peaks[np.searchsorted(peaks, self.bounds[:-1])]


@kernel
def _thin(time: Floats, offsets: Ints, points: Ints, kept_offsets: Ints) -> None:
    kept = 0
    for track in range(len(offsets) - 1):
        due = -math.inf
        for i in range(offsets[track], offsets[track + 1]):
            if time[i] >= due:
                points[kept], due = i, time[i] + SHORTEST_LEG
                kept += 1
        # The track keeps its end, in place of the fix before so that the last leg is not short.
        if points[kept - 1] == offsets[track] and offsets[track + 1] - offsets[track] > 1:
            kept += 1
        points[kept - 1] = offsets[track + 1] - 1
        kept_offsets[track + 1] = kept


@kernel
def _measure(
    time: Floats,
    lon: Floats,
    lat: Floats,
    offsets: Ints,
    seconds: Floats,
    east: Floats,
    north: Floats,
) -> None:
    for track in range(len(offsets) - 1):
        for i in range(offsets[track], offsets[track + 1] - 1):
            seconds[i] = time[i + 1] - time[i]
            narrowing = math.cos(math.radians(lat[i] + lat[i + 1]) / 2)
            east[i] = wrap(lon[i + 1] - lon[i]) * METRES_PER_DEGREE * narrowing
            north[i] = (lat[i + 1] - lat[i]) * METRES_PER_DEGREE
