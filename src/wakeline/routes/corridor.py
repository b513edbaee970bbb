"""A directed line with a width on either side, and how points and paths lie against it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes import corridor_loops as loops
from wakeline.routes.corridor_loops import ALONG, FORWARD, LEFT, RIGHT, STARBOARD
from wakeline.tracks.paths import Paths, rows_at

_CLOSEST_STATIONS_M = 60.0
_FEWEST_STATIONS, _MOST_STATIONS = 12, 4000


class Place(NamedTuple):
    """Where points lie."""

    station: Floats  # fractional
    offset: Floats  # metres to starboard of the line
    beyond: Floats  # metres past the end, or (negative) before the start


class Demand(NamedTuple):
    """How much of a path must be inside a corridor, going its way."""

    share: float = 0.0  # of the path's length,
    of_at_most_m: float = math.inf  # or of this if it is less
    share_alongside: float = 0.0  # of the path's way between the corridor's two ends


_ANY = Demand()


class Passage(NamedTuple):
    """How each of some `paths` runs through a corridor. Lengths are metres sailed."""

    paths: Ints
    inside: Floats  # in the corridor, going its way
    alongside: Floats  # between its two ends, at any distance and on any course
    offset: Floats  # the mean distance from the line, over the part alongside
    offsets: Ints  # where each path starts in the rest, which has a row for each point
    rows: Ints  # among all the paths' points
    nearest: Ints  # station
    place: Place
    width: Floats  # the half-width there, on the point's side
    sailed: Floats  # the leg that ends here, if it counts as inside; otherwise 0


@dataclass(frozen=True)
class Corridor:
    """Stations in Earth-centred metres, and the half-width to port and starboard of each."""

    line: Floats  # (stations, 3)
    left: Floats
    right: Floats

    @classmethod
    def around(cls, line: Floats, width: float) -> Self:
        side = np.full(len(line), width)
        return cls(line, side, side)

    @cached_property
    def stations(self) -> Floats:
        """A row for each station, with the columns that `corridor_loops` names."""
        stations = np.zeros((len(self.line), loops.COLUMNS))
        stations[:, :3], stations[:, LEFT], stations[:, RIGHT] = self.line, self.left, self.right
        loops.complete(stations)
        return stations

    @property
    def along(self) -> Floats:
        return self.stations[:, ALONG]

    @property
    def length(self) -> float:
        return float(self.stations[-1, ALONG])

    @property
    def forward(self) -> Floats:
        """Unit vectors along the line."""
        return self.stations[:, FORWARD : FORWARD + 3]

    @property
    def starboard(self) -> Floats:
        """Unit vectors across the line."""
        return self.stations[:, STARBOARD : STARBOARD + 3]

    @property
    def box(self) -> Floats:
        """The lowest and highest coordinates of anything in the corridor."""
        reach = self.stations[:, loops.RADIUS].max()
        return np.array([self.line.min(axis=0) - reach, self.line.max(axis=0) + reach])

    def take(self, stations: Ints) -> Self:
        return type(self)(self.line[stations], self.left[stations], self.right[stations])

    def widened(self, factor: float, margin: float = 0.0) -> Self:
        return type(self)(self.line, self.left * factor + margin, self.right * factor + margin)

    def respaced(self) -> Self:
        """With stations a quarter of the width apart: close in a river, far apart at sea."""
        closest = max(_CLOSEST_STATIONS_M, self.length / _MOST_STATIONS)
        step = np.maximum((self.left + self.right) / 4, closest)
        steps = np.zeros(len(step))
        (2 * self.stations[:-1, loops.SPAN] / (step[1:] + step[:-1])).cumsum(out=steps[1:])
        count = max(math.ceil(steps[-1]) + 1, _FEWEST_STATIONS)
        even = np.arange(count) * (steps[-1] / (count - 1))
        spaced = rows_at(
            self.stations[:, : RIGHT + 1], np.interp(even, steps, np.arange(len(step)))
        )
        return type(self)(spaced[:, :3], spaced[:, LEFT], spaced[:, RIGHT])

    def place(self, points: Floats) -> Place:
        """Points of shape (points, 3) against the line's nearest part."""
        unjoined = Paths(points, np.array([0, len(points)]), np.zeros(len(points)))
        return self.follow(unjoined, np.zeros(1, np.int64)).place

    def trace(self, line: Floats) -> Passage:
        """Every point of one line. Only those in or near the corridor are placed exactly."""
        path = Paths.through(np.ascontiguousarray(line), np.array([0, len(line)]))
        return self.follow(path, np.zeros(1, np.int64))

    def follow(
        self, paths: Paths, chosen: Ints, demand: Demand = _ANY, most_inside: Floats | None = None
    ) -> Passage:
        """Trace those of the `chosen` paths that meet the demand. The cost is their points.

        `most_inside`, a bound in metres for each of them, lets a hopeless one be given up early.
        """
        points = paths.sizes[chosen].sum()
        kept, totals = np.zeros((2, len(chosen) + 1), np.int64), np.empty((3, len(chosen)))
        rows, columns = np.empty((2, points), np.int64), np.empty((5, points))
        count = loops.follow(
            self.stations,
            paths.points,
            paths.legs,
            paths.offsets,
            paths.length,
            chosen,
            paths.length[chosen] if most_inside is None else most_inside,
            *demand,
            kept,
            totals,
            rows,
            columns,
        )
        end = kept[1, count]
        return Passage(
            kept[0, :count],
            inside=totals[0, :count],
            alongside=totals[1, :count],
            offset=totals[2, :count],
            offsets=kept[1, : count + 1],
            rows=rows[0, :end],
            nearest=rows[1, :end],
            place=Place(columns[0, :end], columns[1, :end], columns[2, :end]),
            width=columns[3, :end],
            sailed=columns[4, :end],
        )

    def at_stations(self, passage: Passage, values: Floats) -> Floats:
        """Per-point `values` of a passage's paths where they pass each station inside.

        The shape is (stations, paths), with NaN where a path does not pass.
        """
        table = np.full((len(self.line), len(passage.paths)), np.nan)
        loops.at_stations(passage.offsets, passage.place.station, passage.sailed, values, table)
        return table
