"""Summaries of a vessel's day: what an hour cannot show, and what any feed still does.

A feature is NaN where the day cannot give it. Saved models depend on the order and the meaning of
these columns.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.coastline import shore_distance
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.segmentation import HOUR, SEGMENTATION, STILL
from wakeline.tracks.stops import STOPPED, runs_of, step_states
from wakeline.vessels.ensemble.features import sample_points, speed_histogram
from wakeline.vessels.ensemble.quantiles import QUANTILES, Columns, RunSummary
from wakeline.vessels.progress import Progress
from wakeline.vessels.segments import extents

_SPANS = {"20min": 1200.0, "1h": HOUR, "3h": 3 * HOUR, "8h": 8 * HOUR}
_WORKING_KNOTS = 5.5  # slower, a ship may be towing gear or manoeuvring; faster, it is on passage
_LONGEST_LEG = 1.5 * HOUR  # a longer one says nothing of how the ship moved
_REVISIT_CELL_M = 1000.0
_SHORE_POINTS, _FURTHEST_SHORE_M = 5, 50_000.0


def hull_columns(hulls: Floats) -> Columns:
    """From (days, 2) lengths and beams."""
    length, beam = np.log(hulls).T
    return {
        "length": length,
        "beam": beam,
        "length_per_beam": length - beam,
        "length_known": ~np.isnan(length),
        "beam_known": ~np.isnan(beam),
    }


class DayFeatures:
    """The features of `days`, by name."""

    def __init__(self, days: Tracks) -> None:
        self.days, self.progress = days, Progress(days)
        self.first, self.last = days.offsets[:-1], days.offsets[1:] - 1
        self._summary = RunSummary(days.offsets, QUANTILES)
        self.states = step_states(days, SEGMENTATION)
        stopped = self.states == STOPPED
        in_stop = stopped & np.roll(stopped, 1)
        in_stop[self.first], in_stop[self.last] = stopped[self.first], stopped[self.last - 1]
        self.under_way = ~in_stop & (days.sog >= STILL)
        self.sog = np.where(self.under_way, days.sog, np.nan)
        seconds = self.progress.seconds
        self.legs = (seconds > 0) & (seconds <= _LONGEST_LEG)

    @cached_property
    def columns(self) -> Columns:
        groups = self.speed, self.path, self.stops, self.bow, self.sun, self.shore, self.reception
        return {name: column for group in groups for name, column in group().items()}

    def speed(self) -> Columns:
        """How fast and how steadily, while under way."""
        spread = self._summary.logs("speed", self.sog, 1.0)
        cruising, top = (np.expm1(spread[f"speed_q{q}"])[self.progress.track] for q in (70, 90))
        surge = np.where(self.legs, abs(self.progress.change(self.sog)), np.nan)
        return {
            **spread,
            **speed_histogram(self.sog, self.days),
            "share_near_cruising_speed": self._mean(abs(self.sog / cruising - 1) < 0.05),
            "share_at_half_speed": self._mean(self.sog < 0.55 * top),
            **self._summary.logs("speed_change", surge, 0.05),
        }

    def path(self) -> Columns:
        """Turns, straightness over minutes and hours, and whether it kept to the same water."""
        progress, slow = self.progress, self.sog < _WORKING_KNOTS
        turn = np.where(self.under_way & self.legs & np.roll(self.legs, -1), progress.turn, np.nan)
        columns = self._summary.logs("turn", turn, 1.0)
        measures = {"sharp_turns": np.where(np.isnan(turn), np.nan, turn > 60)}
        for name, seconds in _SPANS.items():
            measures[f"winding_{name}"] = np.log(1.01 - progress.around(seconds).straightness)
        for name, values in measures.items():
            columns[f"{name}_slow"] = self._mean(values, slow)
            columns[f"{name}_fast"] = self._mean(values, self.under_way & ~slow)
        extent, sailed = extents(self.days), progress.sailed[self.last]
        direct = np.hypot(progress.x[self.last], progress.y[self.last])
        return columns | {
            "extent": np.log(extent + 200),
            "sailed": np.log(sailed + 200),
            "sailed_per_extent": np.log((sailed + 200) / (extent + 200)),
            "ended_from_start": (direct + 50) / (extent + 200),
            "share_in_water_revisited": self._mean(self._revisits()),
        }

    def stops(self) -> Columns:
        """Those seen to begin and end tell a ferry's turnaround from a ship's stay in port."""
        time, count = self.days.time, len(self.days)
        first, last = runs_of(self.states, STOPPED)
        day, hours = self.progress.track[first], (time[last] - time[first]) / HOUR
        between = (first > self.first[day]) & (last < self.last[day])
        calls = np.bincount(day[between], minlength=count)
        log_hours = np.bincount(day[between], np.log(hours[between] + 0.05), count)
        return {
            "share_under_way": self._mean(self.under_way, np.ones(len(time), bool)),
            "hours_stopped": np.log1p(np.bincount(day, hours, count)),
            "stops_between_moves": np.log1p(calls),
            "length_of_stops": log_hours / np.where(calls, calls, np.nan),
            "began_stopped": self.states[self.first] == STOPPED,
            "ended_stopped": self.states[self.last - 1] == STOPPED,
        }

    def bow(self) -> Columns:
        leeway = abs(wrapped(self.days.heading - self.days.cog))
        return {
            "share_with_heading": self._mean(~np.isnan(self.days.heading)),
            "leeway": self._mean(np.log1p(leeway)),
            "share_astern": self._mean(np.where(np.isnan(leeway), np.nan, leeway > 120)),
        }

    def sun(self) -> Columns:
        """When in the local solar day it was under way."""
        angle = (2 * np.pi * (self.days.time / 86_400 % 1 + self.days.lon / 360)).astype(np.float32)
        night = np.cos(angle)
        return {
            "solar_time_sin": self._mean(np.sin(angle)),
            "solar_time_cos": self._mean(night),
            "share_at_night": self._mean(night > 0.5),
        }

    def shore(self) -> Columns:
        moving = self.days.keep(self.under_way | self._lone)
        points = sample_points(moving, _SHORE_POINTS)
        metres = shore_distance(
            moving.lon[points].ravel(), moving.lat[points].ravel(), _FURTHEST_SHORE_M
        ).reshape(points.shape)
        offshore = np.log(np.maximum(metres, 0) + 300)
        return {
            "shore_distance_least": offshore.min(axis=0),
            "shore_distance": offshore.mean(axis=0),
            "shore_distance_most": offshore.max(axis=0),
            "share_inland": (metres < -500).mean(axis=0),
        }

    def reception(self) -> Columns:
        """How much was heard, which says how far the rest may be trusted."""
        seconds = self.progress.seconds
        usual = self._summary(np.where(seconds > 0, seconds, np.nan).astype(np.float32))[:, 2]
        return {
            "interval": np.log(usual),
            "hours": np.log((self.days.end - self.days.start) / HOUR + 0.2),
            "hours_under_way": np.log(self.hours_under_way + 0.2),
            "fixes_under_way": np.log1p(self._sum(self.under_way)),
        }

    @property
    def hours_under_way(self) -> Floats:
        return self._sum(self.progress.seconds * (self.legs & self.under_way)) / HOUR

    @property
    def _lone(self) -> Mask:
        """The fixes of days with none under way, which then have to do."""
        return np.asarray((self._sum(self.under_way) == 0)[self.progress.track])

    def _revisits(self) -> Mask:
        """Fixes in a cell that the ship had been in, and left, earlier that day."""
        progress = self.progress
        x, y = (
            (axis // _REVISIT_CELL_M).astype(np.int64) % 4096 for axis in (progress.x, progress.y)
        )
        cell = progress.track << 24 | x << 12 | y
        entries = np.diff(cell, prepend=-1) != 0
        again = np.ones(np.count_nonzero(entries), bool)
        again[np.unique(cell[entries], return_index=True)[1]] = False
        return np.asarray(again[np.cumsum(entries) - 1])

    def _sum(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self.first, dtype=np.float64)

    def _mean(self, values: NDArray[Any], among: Mask | None = None) -> Floats:
        """Over the fixes under the mask that have a value; by default those under way."""
        known = (self.under_way if among is None else among) & ~np.isnan(values)
        counts: Ints = np.add.reduceat(known, self.first, dtype=np.int64)
        return self._sum(np.where(known, values, 0)) / np.where(counts, counts, np.nan)
