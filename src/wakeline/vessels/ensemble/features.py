"""Summaries of segments of track, each at most a clock hour of one fix a minute.

Every feature of a segment comes from its own fixes, and is NaN where they cannot give it. Saved
models depend on the order and the meaning of these columns.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import wrapped
from wakeline.geo.open_sea import at_sea
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.ensemble.quantiles import QUANTILES, Columns, RunSummary

Floats32 = NDArray[np.float32]

_SPEEDS = (0.3, 0.7, 1.3, 2, 2.7, 3.5, 4.4, 5.4, 6.4, 7.4, 8.5, 9.7, 11, 13, 15.5, 19, 24, 32)
_HORIZONS = np.array([5e3, 12e3, 30e3, 80e3])  # metres
_COMPASS = np.linspace(0, 2 * np.pi, 12, endpoint=False)


class Features:
    """The features of `segments`, in groups. Arrays over points hold NaN where no leg ends."""

    def __init__(self, segments: Tracks) -> None:
        self.segments = segments
        self.first, self.last = segments.offsets[:-1], segments.offsets[1:] - 1
        self._summary = RunSummary(segments.offsets, QUANTILES)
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

    @cached_property
    def global_(self) -> Columns:
        """The features that mean the same in any sea and from any provider."""
        return self.speed() | self.steering() | self.bow() | self.span() | self.sun() | self.sea()

    @cached_property
    def regional(self) -> Columns:
        """The features that hold only where the model was trained: report timing and course."""
        seconds = self.seconds
        # Class A and class B transmitters keep different beats, which a provider's thinning bends.
        legs = {
            f"share_on_{beat}s_beat": abs((seconds + beat / 2) % beat - beat / 2) <= beat / 12
            for beat in (10, 30)
        } | {
            f"share_{interval}s_apart": abs(seconds - interval) <= slack
            for interval, slack in ((60, 0.5), (70, 3), (90, 5), (180, 10))
        }
        return {
            **self._intervals,
            "fixes": np.log(self.segments.sizes),
            **{name: self._share_of_legs(which) for name, which in legs.items()},
            **dict(zip(("course_sin", "course_cos"), self._mean_course, strict=True)),
        }

    def speed(self) -> Columns:
        """How fast and how steadily. Reported and sailed speed part where waves toss a hull."""
        sailed = self.metres / self.seconds / KNOT
        return {
            **self._spread("speed", self.sog, 1.0),
            **speed_histogram(self.sog, self.segments),
            "first_speed": np.log1p(self.sog[self.first]),
            "last_speed": np.log1p(self.sog[self.last]),
            **self._spread("speed_change", self.surge * self.per_minute, 0.05),
            **self._spread("speed_jerk", self._change(self.surge), 0.05),
            **self._spread("sailed_speed_change", self._change(sailed) * self.per_minute, 0.05),
            **self._spread("speed_off_sailed", self.sog - self.surge / 2 - sailed, 0.03),
            "share_speed_unchanged": self._share_of_legs(self.surge == 0),
        }

    def steering(self) -> Columns:
        """How much the course wanders, and the shape of the path."""
        made_good = np.degrees(np.arctan2(self.east, self.north))
        path = self._sum(self.metres)
        direct = np.hypot(self._sum(self.east), self._sum(self.north))
        return {
            **self._spread("turn", self.turn * self.per_minute, 0.3),
            **self._spread("turn_change", self._change(self.turn), 0.3),
            **self._spread("turn_times_speed", self.turn * self.per_minute * self.sog, 1.0),
            **self._spread("sailed_turn", _wrap(self._change(made_good)) * self.per_minute, 0.3),
            **self._spread("course_off_sailed", _wrap(self.cog - self.turn / 2 - made_good), 0.3),
            "share_course_unchanged": self._share_of_legs(self.turn == 0),
            "share_whole_degrees": self._mean(self.cog % 1 == 0),
            "sailed": np.log(path + 50),
            "made_good": np.log(direct + 50),
            "winding": np.log(1.002 - direct / (path + 1)),
            "course_variance": np.log(1.001 - np.hypot(*self._mean_course)),
        }

    def bow(self) -> Columns:
        """Heading against course: leeway, going astern, and whether there is a compass at all."""
        leeway, swing = _wrap(self.heading - self.cog), _wrap(self._change(self.heading))
        return {
            "share_with_heading": self._mean(~np.isnan(self.heading)),
            **self._spread("leeway", leeway, 1.0),
            **self._spread("heading_change", swing * self.per_minute, 0.5),
            **self._spread("leeway_change", _wrap(swing - self.turn) * self.per_minute, 0.5),
            "share_astern": np.sqrt(self._mean(abs(leeway) > 120)),
            "share_without_leeway": self._mean(abs(leeway) < 1),
            "steady_leeway": np.log(0.5 + abs(self._mean(leeway.clip(-30, 30)))),
        }

    def span(self) -> Columns:
        """How much of its hour the segment fills, and the rate, too coarse to tell transmitters."""
        start, end, sizes = self.segments.start, self.segments.end, self.segments.sizes
        usual = np.exp(self._intervals["interval_q50"])
        unbroken = self._sum(np.minimum(self.seconds, 1.5 * np.repeat(usual, sizes)))
        return {
            "minutes_between_fixes": np.log(np.fmax((usual + 15) // 60, 1)),
            "fixes_up_to_8": np.minimum(sizes, 8),
            "hours": (end - start) / 3600,
            "share_unbroken": unbroken / (end - start + 1),
            "began_late": np.minimum(start % 3600 / 600, 1),
            "ended_early": np.minimum(-end % 3600 / 600, 1),
        }

    def sun(self) -> Columns:
        """Local solar time, as a point on a circle."""
        days = (self.segments.start + self.segments.end) / 2 / 86_400
        angle = 2 * np.pi * (days % 1 + self.segments.lon[self.first] / 360)
        return {"solar_time_sin": np.sin(angle), "solar_time_cos": np.cos(angle)}

    def sea(self) -> Columns:
        """Open water under the segment and around it: river, harbour, coast or ocean."""
        middle = (self.first + self.last) // 2
        lon, lat = self.segments.lon, self.segments.lat
        under = [at_sea(lon[point], lat[point]) for point in (self.first, middle, self.last)]
        lon, lat = lon[middle, None, None], lat[middle, None, None]
        degrees = _HORIZONS[:, None] / METRES_PER_DEGREE
        around = at_sea(*displace(lon, lat, degrees * np.sin(_COMPASS), degrees * np.cos(_COMPASS)))
        in_sight = np.logical_and.accumulate(around, axis=1)
        return {"share_at_sea": np.mean(under, axis=0)} | {
            f"sea_{name}_{metres / 1000:.0f}km": shares
            for name, water in (("at", around), ("up_to", in_sight))
            for metres, shares in zip(_HORIZONS, water.mean(axis=2).T, strict=True)
        }

    @cached_property
    def _intervals(self) -> Columns:
        return self._spread("interval", self.seconds, 1.0)

    @cached_property
    def _mean_course(self) -> tuple[Floats32, Floats32]:
        course = np.radians(self.cog)
        return self._mean(np.sin(course)), self._mean(np.cos(course))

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

    def _spread(self, name: str, values: Floats32, noise: float) -> Columns:
        return self._summary.logs(name, values, noise)


def speed_histogram(sog: NDArray[Any], segments: Tracks) -> Columns:
    """The share of known speeds near each of `_SPEEDS`; a fix is split between the nearest two."""
    bins, known = len(_SPEEDS), ~np.isnan(sog)
    place, segment = np.interp(sog[known], _SPEEDS, np.arange(bins)), segments.track_of_point[known]
    lower = np.minimum(place.astype(np.int64), bins - 2)
    cell, upper_share = segment * bins + lower, place - lower
    counts = np.bincount(cell, 1 - upper_share, len(segments) * bins)
    counts += np.bincount(cell + 1, upper_share, len(segments) * bins)
    shares = counts.reshape(-1, bins).T / np.maximum(np.bincount(segment, None, len(segments)), 1)
    return {f"share_at_{knots}kn": share for knots, share in zip(_SPEEDS, shares, strict=True)}


def as_matrix(columns: Columns) -> Floats32:
    """(segments, features)"""
    return np.ascontiguousarray(np.array([*columns.values()], np.float32).T)


def sample_points(segments: Tracks, count: int) -> Ints:
    """(count, segments): evenly spaced fixes, from the first to the last."""
    steps = np.rint(np.linspace(0, 1, count)[:, None] * (segments.sizes - 1)).astype(np.int64)
    return np.asarray(segments.offsets[:-1] + steps)


def displace(lon: Floats, lat: Floats, east: Floats, north: Floats) -> tuple[Floats, Floats]:
    """Points a short way off, given in degrees of a great circle."""
    return lon + east / np.maximum(np.cos(np.radians(lat)), 0.01), (lat + north).clip(-90, 90)


def _wrap(degrees: NDArray[Any]) -> NDArray[Any]:
    """Like `wrapped`, but a turn of exactly 180 degrees keeps its sign, as saved models expect."""
    return np.asarray(degrees - 360 * np.rint(degrees / 360))
