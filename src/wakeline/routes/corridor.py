"""A directed line with a width on either side, and how points and paths lie against it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.tracks.paths import Paths, distance_along, norm, points_at

ALIGNED = math.cos(math.radians(45))  # a course within this of the line's runs along it
_CLOSEST_STATIONS = 60.0
_FEWEST_STATIONS, _MOST_STATIONS = 12, 4000


class Place(NamedTuple):
    """Where points lie."""

    station: Floats  # fractional
    offset: Floats  # metres to starboard of the line
    beyond: Floats  # metres past the end, or (negative) before the start


@dataclass(frozen=True)
class Passage:
    """How each of some `paths` runs through a corridor. Lengths are metres sailed."""

    paths: Ints
    inside: Floats  # in the corridor, going its way
    alongside: Floats  # between its two ends, at any distance and on any course
    offset: Floats  # the mean distance from the line, over the part alongside
    # The rest has a row for each point of those paths.
    rows: Ints  # among all the paths' points
    offsets: Ints
    place: Place
    sailed: Floats  # the leg that ends here, if it counts as inside; otherwise 0


@dataclass(frozen=True)
class Corridor:
    """Stations in Earth-centred metres, and the half-width to port and starboard of each."""

    line: Floats  # (stations, 3)
    left: Floats
    right: Floats

    @classmethod
    def around(cls, line: Floats, width: float) -> Self:
        return cls(line, np.full(len(line), width), np.full(len(line), width))

    @cached_property
    def along(self) -> Floats:
        return distance_along(self.line)

    @cached_property
    def length(self) -> float:
        return float(self.along[-1])

    @cached_property
    def forward(self) -> Floats:
        """Unit vectors along the line."""
        padded = np.concatenate([self.line[:1], self.line, self.line[-1:]])
        chord = padded[2:] - padded[:-2]
        return chord / np.maximum(norm(chord), 1e-9)[:, None]

    @cached_property
    def starboard(self) -> Floats:
        """Unit vectors across the line."""
        ahead, up, turn, back = self.forward, self.line, [1, 2, 0], [2, 0, 1]
        across = ahead[:, turn] * up[:, back] - ahead[:, back] * up[:, turn]
        return np.ascontiguousarray(across / norm(up)[:, None])

    @property
    def box(self) -> Floats:
        """The lowest and highest coordinates of anything in the corridor."""
        return np.array([self.line.min(axis=0) - self._reach, self.line.max(axis=0) + self._reach])

    def widened(self, factor: float, margin: float = 0.0) -> Self:
        return type(self)(self.line, self.left * factor + margin, self.right * factor + margin)

    def respaced(self) -> Self:
        """With stations a quarter of the width apart: close in a river, far apart at sea."""
        closest = max(_CLOSEST_STATIONS, self.length / _MOST_STATIONS)
        step = np.maximum((self.left + self.right) / 4, closest)
        steps = np.concatenate([[0], np.cumsum(np.diff(self.along) * 2 / (step[1:] + step[:-1]))])
        even = np.linspace(0, steps[-1], max(math.ceil(steps[-1]) + 1, _FEWEST_STATIONS))
        left, right = np.interp(even, steps, self.left), np.interp(even, steps, self.right)
        return type(self)(points_at(self.line, steps, even), left, right)

    def width_at(self, place: Place) -> Floats:
        """The half-width on each point's own side."""
        station = np.rint(place.station).astype(np.int64)
        return np.where(place.offset < 0, self.left[station], self.right[station])

    def place(self, points: Floats, rows: Ints | None = None) -> Place:
        """Points of shape (points, 3), or some `rows` of them, against the line's nearest part."""
        rows = np.arange(len(points)) if rows is None else rows
        return self._place(points, rows, np.zeros(len(rows)))

    def near(self, paths: Paths, among: Ints | None = None) -> Ints:
        """The paths that may touch the corridor. No path that does is left out."""
        among = np.arange(len(paths)) if among is None else among
        found = np.empty_like(among)
        count = _near(self.line, self.along, self._reach, paths.centre, paths.radius, among, found)
        return found[:count]

    def follow(self, paths: Paths, chosen: Ints) -> Passage:
        """Trace the `chosen` paths through the corridor."""
        rows, offsets = paths.rows(chosen)
        place = self._place(paths.points, rows, paths.legs[rows])
        totals, sailed = np.zeros((3, len(chosen))), np.zeros(len(rows))
        _follow(
            self.along,
            self.forward,
            self.left,
            self.right,
            paths.points,
            paths.legs,
            rows,
            offsets,
            *place,
            totals,
            sailed,
        )
        inside, alongside, offset = totals
        offset /= np.maximum(alongside, 1)
        return Passage(chosen, inside, alongside, offset, rows, offsets, place, sailed)

    def at_stations(self, passage: Passage, values: Floats, which: Ints) -> Floats:
        """Per-point `values` of some of a passage's paths where they pass each station inside.

        The shape is (stations, which), with NaN where a path does not pass.
        """
        table = np.full((len(self.line), len(which)), np.nan)
        _at_stations(passage.offsets, passage.place.station, passage.sailed, values, which, table)
        return table

    def _place(self, points: Floats, rows: Ints, legs: Floats) -> Place:
        place = Place(*np.zeros((3, len(rows))))
        _place(
            self.line,
            self.along,
            self.starboard,
            self._radius,
            self._reach,
            points,
            rows,
            legs,
            *place,
        )
        return place

    @cached_property
    def _radius(self) -> Floats:
        """A point in the corridor is no further than this from its nearest station."""
        steps = np.concatenate([[0], self.along[1:] - self.along[:-1], [0]])
        return np.maximum(self.left, self.right) + np.maximum(steps[1:], steps[:-1]) / 2

    @cached_property
    def _reach(self) -> float:
        return float(self._radius.max())


@kernel
def _squared(line: Floats, j: int, x: float, y: float, z: float) -> float:
    x, y, z = x - line[j, 0], y - line[j, 1], z - line[j, 2]
    return x * x + y * y + z * z


@kernel
def _nearest_station(line: Floats, along: Floats, x: float, y: float, z: float, best: int) -> int:
    """Exact. A station `d` further off than the best rules out the next `d` metres of line."""
    nearest = math.sqrt(_squared(line, best, x, y, z))
    j, end = 0, len(line)
    while j < end:
        apart = math.sqrt(_squared(line, j, x, y, z))
        if apart < nearest or (apart == nearest and j < best):
            best, nearest = j, apart
        resume = along[j] + apart - nearest - 1e-6
        j += 1
        step = 1
        while step:  # gallop, then close in
            if j + step <= end and along[j + step - 1] < resume:
                j, step = j + step, 2 * step
            else:
                step //= 4
        while j < end and along[j] < resume:
            j += 1
    return best


@kernel
def _downhill(line: Floats, x: float, y: float, z: float, j: int) -> int:
    """The locally nearest station, walking from `j`."""
    nearest = _squared(line, j, x, y, z)
    for step in range(-1, 2, 2):
        while 0 <= j + step < len(line):
            apart = _squared(line, j + step, x, y, z)
            if apart >= nearest:
                break
            j, nearest = j + step, apart
    return j


@kernel
def _near(
    line: Floats,
    along: Floats,
    reach: float,
    centre: Floats,
    radius: Floats,
    among: Ints,
    found: Ints,
) -> int:
    count, middle = 0, len(line) // 2
    longer_half = along[-1] / 2 + abs(along[middle] - along[-1] / 2)
    for path in among:
        x, y, z, limit = centre[path, 0], centre[path, 1], centre[path, 2], reach + radius[path]
        if _squared(line, middle, x, y, z) > (limit + longer_half) ** 2:
            continue
        j = _downhill(line, x, y, z, middle)
        if _squared(line, _nearest_station(line, along, x, y, z, j), x, y, z) <= limit**2:
            found[count] = path
            count += 1
    return count


@kernel
def _place(
    line: Floats,
    along: Floats,
    starboard: Floats,
    radius: Floats,
    reach: float,
    points: Floats,
    rows: Ints,
    legs: Floats,
    station: Floats,
    offset: Floats,
    beyond: Floats,
) -> None:
    """A point with a leg from the one before stays on that one's part of the line, unless it may
    have entered the corridor somewhere else."""
    last = len(line) - 1
    j, clear = last // 2, 0.0  # `clear` is a lower bound on the distance to any station
    for i in range(len(rows)):
        point = rows[i]
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        j, clear = _downhill(line, x, y, z, j), clear - legs[i]
        if legs[i] == 0 or (clear <= reach and _squared(line, j, x, y, z) > radius[j] ** 2):
            j = _nearest_station(line, along, x, y, z, j)
            clear = math.sqrt(_squared(line, j, x, y, z))
        nearest = math.inf
        for leg in range(j - 1 if j else 0, j + 1 if j < last else last):
            span = along[leg + 1] - along[leg] + 1e-9
            ahead = aside = squared = 0.0
            for axis in range(3):
                out = points[point, axis] - line[leg, axis]
                ahead += out * (line[leg + 1, axis] - line[leg, axis]) / span
                aside += out * starboard[j, axis]
                squared += out * out
            foot = 0.0 if ahead < 0 else span if ahead > span else ahead
            apart = abs(squared - ahead * ahead + (ahead - foot) ** 2)
            if apart < nearest:
                nearest = apart
                past = (leg == 0 and ahead < 0) or (leg == last - 1 and ahead > span)
                station[i] = leg + foot / span
                beyond[i] = ahead - foot if past else 0.0
                offset[i] = aside if past else math.copysign(math.sqrt(apart), aside)


@kernel
def _follow(
    along: Floats,
    forward: Floats,
    left: Floats,
    right: Floats,
    points: Floats,
    legs: Floats,
    rows: Ints,
    offsets: Ints,
    station: Floats,
    offset: Floats,
    beyond: Floats,
    totals: Floats,
    sailed: Floats,
) -> None:
    for path in range(len(offsets) - 1):
        was_within, before = False, 0
        for i in range(offsets[path], offsets[path + 1]):
            here, point = int(station[i] + 0.5), rows[i]
            within = -left[here] <= offset[i] <= right[here]
            leg = legs[point]
            if leg > 0:
                # Only the part of the leg between the two ends counts.
                share = 1 - abs(beyond[i] - beyond[i - 1]) / leg
                if share > 0 and beyond[i] * beyond[i - 1] <= 0:
                    totals[1, path] += share * leg
                    totals[2, path] += share * leg * abs(offset[i])
                    ahead = 0.0
                    for axis in range(3):
                        way = (forward[here, axis] + forward[before, axis]) / 2
                        ahead += (points[point, axis] - points[point - 1, axis]) * way
                    # A long leg may cut a bend: then its progress along the line speaks for it.
                    progress = along[here] - along[before]
                    onward = ahead >= ALIGNED * leg or (here > before + 2 and progress >= leg)
                    short_cut = progress > 1.5 * leg + left[here] + right[here]
                    if within and was_within and onward and not short_cut:
                        sailed[i] = share * leg
                        totals[0, path] += share * leg
            was_within, before = within, here


@kernel
def _at_stations(
    offsets: Ints, station: Floats, sailed: Floats, values: Floats, which: Ints, table: Floats
) -> None:
    for column in range(len(which)):
        for i in range(offsets[which[column]] + 1, offsets[which[column] + 1]):
            start, end = station[i - 1], station[i]
            if sailed[i] > 0 and end > start:
                for row in range(math.ceil(start), int(end + 1e-6) + 1):
                    share = (row - start) / (end - start)
                    table[row, column] = values[i - 1] + share * (values[i] - values[i - 1])
