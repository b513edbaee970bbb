"""Summaries of segments of track, each at most a clock hour of one fix a minute.

Every feature of a segment comes from its own fixes, and is NaN where they cannot give it. Saved
models depend on the order and the meaning of these columns.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.geo.angles import wrapped
from wakeline.geo.open_sea import at_sea
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.ensemble.quantiles import RunSummary

Floats32 = NDArray[np.float32]

_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 1.0])
_SPEEDS = (0.3, 0.7, 1.3, 2, 2.7, 3.5, 4.4, 5.4, 6.4, 7.4, 8.5, 9.7, 11, 13, 15.5, 19, 24, 32)
_HORIZONS = np.array([5e3, 12e3, 30e3, 80e3])  # metres
_COMPASS = np.linspace(0, 2 * np.pi, 12, endpoint=False)


class Features:
    """The features of `segments`, in groups. Arrays over points hold NaN where no leg ends."""

    def __init__(self, segments: Tracks) -> None:
        self.segments = segments
        self.first, self.last = segments.offsets[:-1], segments.offsets[1:] - 1
        self._summary = RunSummary(segments.offsets, _QUANTILES)
        # Rounded as AIS sends them: a derived or interpolated value is no finer than a sent one.
        self.sog = segments.sog.round(1).astype(np.float32)
        self.cog = segments.cog.round(1).astype(np.float32)
        self.heading = segments.heading.round().astype(np.float32)

        self.seconds = self._change(segments.time).astype(np.float32)
        parallel = np.cos(np.radians(segments.lat, dtype=np.float32))
        self.east = wrapped(self._change(segments.lon)).astype(np.float32) * parallel
        self.east *= METRES_PER_DEGREE
        self.north = self._change(segments.lat).astype(np.float32) * METRES_PER_DEGREE
        self.metres = np.sqrt(self.east**2 + self.north**2)
        self.surge, self.turn = self._change(self.sog), _wrap(self._change(self.cog))
        # Noise grows with the root of time, which makes legs of any length comparable.
        self.per_minute = np.sqrt(60 / np.maximum(self.seconds, 30))

    def global_(self) -> Floats32:
        """The features that mean the same in any sea and from any provider."""
        groups = self.speed(), self.steering(), self.bow(), self.span(), self.sun(), self.sea()
        return np.hstack(groups, dtype=np.float32)

    def regional(self) -> Floats32:
        """The features that hold only where the model was trained: report timing and course."""
        seconds = self.seconds
        # Class A and class B transmitters keep different beats, which a provider's thinning bends.
        off_beat = [abs((seconds + beat / 2) % beat - beat / 2) <= beat / 12 for beat in (10, 30)]
        usual = ((60, 0.5), (70, 3), (90, 5), (180, 10))
        on_time = [abs(seconds - interval) <= slack for interval, slack in usual]
        shares = [self._share_of_legs(legs) for legs in (*off_beat, *on_time)]
        columns = self._intervals, np.log(self.segments.sizes), *shares, *self._mean_course
        return np.column_stack(columns).astype(np.float32)

    def speed(self) -> NDArray[Any]:
        """How fast and how steadily. Reported and sailed speed part where waves toss a hull."""
        sailed = self.metres / self.seconds / KNOT
        return np.column_stack(
            [
                self._spread(self.sog, 1.0),
                self._speed_histogram(),
                np.log1p(self.sog[self.first]),
                np.log1p(self.sog[self.last]),
                self._spread(self.surge * self.per_minute, 0.05),
                self._spread(self._change(self.surge), 0.05),
                self._spread(self._change(sailed) * self.per_minute, 0.05),
                self._spread(self.sog - self.surge / 2 - sailed, 0.03),
                self._share_of_legs(self.surge == 0),
            ]
        )

    def steering(self) -> NDArray[Any]:
        """How much the course wanders, and the shape of the path."""
        made_good = np.degrees(np.arctan2(self.east, self.north))
        path = self._sum(self.metres)
        direct = np.hypot(self._sum(self.east), self._sum(self.north))
        return np.column_stack(
            [
                self._spread(self.turn * self.per_minute, 0.3),
                self._spread(self._change(self.turn), 0.3),
                self._spread(self.turn * self.per_minute * self.sog, 1.0),
                self._spread(_wrap(self._change(made_good)) * self.per_minute, 0.3),
                self._spread(_wrap(self.cog - self.turn / 2 - made_good), 0.3),
                self._share_of_legs(self.turn == 0),
                self._mean(self.cog % 1 == 0),
                np.log(path + 50),
                np.log(direct + 50),
                np.log(1.002 - direct / (path + 1)),
                np.log(1.001 - np.hypot(*self._mean_course)),
            ]
        )

    def bow(self) -> NDArray[Any]:
        """Heading against course: leeway, going astern, and whether there is a compass at all."""
        leeway, swing = _wrap(self.heading - self.cog), _wrap(self._change(self.heading))
        return np.column_stack(
            [
                self._mean(~np.isnan(self.heading)),
                self._spread(leeway, 1.0),
                self._spread(swing * self.per_minute, 0.5),
                self._spread(_wrap(swing - self.turn) * self.per_minute, 0.5),
                np.sqrt(self._mean(abs(leeway) > 120)),
                self._mean(abs(leeway) < 1),
                np.log(0.5 + abs(self._mean(leeway.clip(-30, 30)))),
            ]
        )

    def span(self) -> NDArray[Any]:
        """How much of its hour the segment fills, and the rate, too coarse to tell transmitters."""
        start, end, sizes = self.segments.start, self.segments.end, self.segments.sizes
        usual = np.exp(self._intervals[:, 2])
        unbroken = self._sum(np.minimum(self.seconds, 1.5 * np.repeat(usual, sizes)))
        return np.column_stack(
            [
                np.log(np.fmax((usual + 15) // 60, 1)),
                np.minimum(sizes, 8),
                (end - start) / 3600,
                unbroken / (end - start + 1),
                np.minimum(start % 3600 / 600, 1),
                np.minimum(-end % 3600 / 600, 1),
            ]
        )

    def sun(self) -> NDArray[Any]:
        """Local solar time, as a point on a circle."""
        days = (self.segments.start + self.segments.end) / 2 / 86_400
        angle = 2 * np.pi * (days % 1 + self.segments.lon[self.first] / 360)
        return np.column_stack([np.sin(angle), np.cos(angle)])

    def sea(self) -> NDArray[Any]:
        """Open water under the segment and around it: river, harbour, coast or ocean."""
        middle = (self.first + self.last) // 2
        lon, lat = self.segments.lon, self.segments.lat
        under = [at_sea(lon[point], lat[point]) for point in (self.first, middle, self.last)]
        lon, lat = lon[middle, None, None], lat[middle, None, None]
        degrees = _HORIZONS[:, None] / METRES_PER_DEGREE
        around = at_sea(*displace(lon, lat, degrees * np.sin(_COMPASS), degrees * np.cos(_COMPASS)))
        in_sight = np.logical_and.accumulate(around, axis=1)
        return np.column_stack([np.mean(under, axis=0), around.mean(axis=2), in_sight.mean(axis=2)])

    @cached_property
    def _intervals(self) -> Floats32:
        return self._spread(self.seconds, 1.0)

    @cached_property
    def _mean_course(self) -> tuple[Floats32, Floats32]:
        course = np.radians(self.cog)
        return self._mean(np.sin(course)), self._mean(np.cos(course))

    def _speed_histogram(self) -> NDArray[Any]:
        """The share of fixes near each of `_SPEEDS`; a fix is split between the nearest two."""
        bins, segments = len(_SPEEDS), self.segments
        place = np.interp(self.sog, _SPEEDS, np.arange(bins))
        lower = np.minimum(place.astype(np.int64), bins - 2)
        cell, upper_share = segments.track_of_point * bins + lower, place - lower
        counts = np.bincount(cell, 1 - upper_share, len(segments) * bins)
        counts += np.bincount(cell + 1, upper_share, len(segments) * bins)
        return np.asarray(counts.reshape(-1, bins) / segments.sizes[:, None])

    def _change(self, values: NDArray[Any]) -> NDArray[Any]:
        change = np.diff(values, prepend=values[:1])
        change[self.first] = np.nan
        return change

    def _sum(self, values: NDArray[Any]) -> Floats32:
        """Each segment's total, with NaN as zero."""
        known = values if values.dtype == bool else np.where(np.isnan(values), 0, values)
        return np.add.reduceat(known.astype(np.float32, copy=False), self.first)

    def _mean(self, values: NDArray[Any]) -> Floats32:
        return (self._sum(values) / self.segments.sizes).astype(np.float32)

    def _share_of_legs(self, legs: NDArray[np.bool_]) -> Floats32:
        return (self._sum(legs) / np.maximum(self.segments.sizes - 1, 1)).astype(np.float32)

    def _spread(self, values: Floats32, noise: float) -> Floats32:
        """Quantiles and mean of the magnitudes, on a log scale that flattens out below `noise`."""
        return np.log(self._summary(abs(values)) + np.float32(noise))


def displace(lon: Floats, lat: Floats, east: Floats, north: Floats) -> tuple[Floats, Floats]:
    """Points a short way off, given in degrees of a great circle."""
    return lon + east / np.maximum(np.cos(np.radians(lat)), 0.01), (lat + north).clip(-90, 90)


def _wrap(degrees: NDArray[Any]) -> NDArray[Any]:
    """Like `wrapped`, but a turn of exactly 180 degrees keeps its sign, as saved models expect."""
    return np.asarray(degrees - 360 * np.rint(degrees / 360))
