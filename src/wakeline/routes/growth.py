"""Growing one route from one trip.

The line moves to the median of the trips that follow it, and is lengthened at both ends for as
long as enough of them carry on together. Medians and quartiles give stray trips no pull.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor, Demand, Passage
from wakeline.routes.path_index import PathIndex
from wakeline.routes.sections import Sections, median, smoothed
from wakeline.tracks.paths import Paths

FEWEST_TRIPS = 3
NARROWEST_M = 60.0  # to either side: a ship's breadth and the error of its fix
_WIDEST_M = 30_000.0  # where traffic fans out further, it keeps to no route
# A follower is inside for these shares of its length (or the line's), and of its way alongside.
_FOLLOWED, _FOLLOWED_ALONGSIDE = 0.2, 0.8
_SEARCH_SPREAD = 1.5  # interquartile ranges beyond the quartiles, as for Tukey's outliers
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)
_THINNEST_END = 0.04  # of the busiest station's flow
_FULL_END, _SLANT_STATIONS = 0.6, 2  # an end keeps this share of the flow nearby
_CARRY_ON = 0.3  # of the trips that reach an end, to lengthen the line there
# Trips traced in each round of growth, and for the final line, whose thin ends need more.
_GROWTH_SAMPLE, _FINAL_SAMPLE = 300, 3000
_MOST_TAILS = 24
_TAIL_MARKS = np.arange(1, 17) / 16  # where tails are compared, as shares of their length
_LONGEST_BREAK_STATIONS = 6  # at a sharp corner no trip runs along the line
FEWEST_STATIONS = 4
_SPREAD, _WIDEST_SPREAD_M = 0.25, 1500.0  # of a ferry's crossings, as a share of their length
_WIDEST_BULGE = 2.5  # of a ferry line's usual half-width
_MOST_ROUNDS, _LEAST_GAIN = 12, 1.03
_SHORTEST_TAIL = 0.015  # of the line's length; less is not worth another round


@dataclass(frozen=True)
class Candidate:
    """A line with the trips that follow it, which may become a route."""

    corridor: Corridor  # holds nearly all of the followers
    search: Corridor  # wider: where followers are looked for
    flow: Floats  # followers passing each station
    trips: float  # that follow it
    followers: Ints  # all of them, or in busy water a sample

    @cached_property
    def usual_flow(self) -> float:
        return median(self.flow)

    def take(self, stations: Ints) -> Self:
        corridor, search = self.corridor.take(stations), self.search.take(stations)
        return replace(self, corridor=corridor, search=search, flow=self.flow[stations])


def grow(seed: Corridor, index: PathIndex) -> Candidate | None:
    """What the indexed paths make of `seed`, or None if too few follow it."""
    grown = _centred(seed.respaced(), index)
    for done in range(_MOST_ROUNDS):
        if grown is None:
            return None
        search = _lengthened(grown, index.paths)
        if done and search is grown.search:  # centred twice, and with nowhere to go
            break
        before, grown = grown, _centred(search.respaced(), index)
        if grown is None:
            return None
        longer = grown.search.length > _LEAST_GAIN * before.search.length
        if not longer and grown.trips <= _LEAST_GAIN * before.trips:
            break
    if grown is not None and grown.trips > len(grown.followers):
        return _centred(grown.search.respaced(), index, _FINAL_SAMPLE)
    return grown


def around_paths(paths: Paths) -> Candidate | None:
    """The line in the middle of paths that share both ends, in a corridor that holds them all."""
    every = at_most(np.arange(len(paths)), _GROWTH_SAMPLE)
    typical = np.argsort(paths.length, kind="stable")[len(paths) // 2]
    search = Corridor.around(paths[typical], 2 * NARROWEST_M)
    for _ in range(2):
        # No wider than most of them lie, or past a sharp corner the other leg's points would pull.
        usual = median(search.follow(paths, every).offset)
        search = Corridor.around(search.respaced().line, 3 * usual + 2 * NARROWEST_M)
        centred = _centred_on(search, search.follow(paths, every), len(paths) / len(every))
        if centred is None:
            return None
        search = centred.corridor
    wide = search.widened(1.0, min(_SPREAD * search.length, _WIDEST_SPREAD_M))
    passage = wide.follow(paths, every)
    sections = Sections(wide.at_stations(passage, passage.place.offset))
    *_, left, right = _half_widths(sections.quantiles(*_QUANTILES), sections.flow)
    # At a sharp corner, the points of the other leg look like strays.
    left, right = (np.minimum(side, _WIDEST_BULGE * median(side)) for side in (left, right))
    corridor = Corridor(search.line, np.fmax(left, search.left), np.fmax(right, search.right))
    return Candidate(corridor, wide, np.full(len(left), float(len(paths))), len(paths), every)


def measure_width(line: Corridor, index: PathIndex) -> Corridor:
    """The corridor that traffic keeps to around a line that must stay where it is."""
    search = corridor = line
    for _ in range(4):
        found = _followers(search, index, _FINAL_SAMPLE)
        if found is None:
            break
        sections = _offsets(search, found[0])
        sides = _half_widths(sections.quantiles(*_QUANTILES), sections.flow)
        search, corridor = Corridor(line.line, *sides[:2]), Corridor(line.line, *sides[2:])
    return corridor


def at_most(items: Ints, count: int) -> Ints:
    """An even sample."""
    return items if len(items) <= count else items[np.arange(count) * len(items) // count]


def _followers(search: Corridor, index: PathIndex, sample: int) -> tuple[Passage, float] | None:
    """A sample of the followers, and how many each of them stands for; None if too few."""
    demand = Demand(_FOLLOWED, search.length, _FOLLOWED_ALONGSIDE)
    near, most_inside = index.near(search, demand)
    if len(near) < FEWEST_TRIPS:
        return None
    traced = at_most(np.arange(len(near)), sample)
    passage = search.follow(index.paths, near[traced], demand, most_inside[traced])
    return (passage, len(near) / len(traced)) if len(passage.paths) >= FEWEST_TRIPS else None


def _offsets(search: Corridor, passage: Passage) -> Sections:
    return Sections(search.at_stations(passage, passage.place.offset)).own_side()


def _half_widths(offsets: Floats, flow: Ints) -> Floats:
    """From `_QUANTILES` of the offsets: left and right of the search, then of the corridor."""
    edge_left, lower, _, upper, edge_right = offsets
    spread = _SEARCH_SPREAD * (upper - lower)
    # The outermost of a few trips understates where the next one may sail.
    margin = (edge_right - edge_left) / np.maximum(flow, 2)
    sides = np.array([spread - lower, upper + spread, margin - edge_left, edge_right + margin])
    sides = smoothed(sides.clip(0.0, _WIDEST_M), 4) + NARROWEST_M
    sides[:2] += NARROWEST_M
    return sides


def _centred(search: Corridor, index: PathIndex, sample: int = _GROWTH_SAMPLE) -> Candidate | None:
    """Move the line to its followers' median, and cut off ends that few of them reach."""
    found = _followers(search, index, sample)
    return None if found is None else _centred_on(search, *found)


def _centred_on(search: Corridor, passage: Passage, weight: float) -> Candidate | None:
    sections = _offsets(search, passage)
    kept = _sailed_stretch(sections.flow)
    if len(kept) < FEWEST_STATIONS:
        return None
    offsets = sections.quantiles(*_QUANTILES)
    shift = offsets[_QUANTILES.index(0.5)]
    line = search.line + shift[:, None] * search.starboard
    line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    # Moved inwards by more than a bend's radius, stations would double back.
    chords = line.take(kept + 1, axis=0, mode="clip") - line.take(kept - 1, axis=0, mode="clip")
    kept = kept[(chords * search.forward[kept]).sum(axis=1) > 0]
    if len(kept) < FEWEST_STATIONS:
        return None
    line, sides = line[kept], _half_widths(offsets - shift, sections.flow)[:, kept]
    return Candidate(
        corridor=Corridor(line, sides[2], sides[3]),
        search=Corridor(line, sides[0], sides[1]),
        flow=weight * sections.flow[kept],
        trips=weight * len(passage.paths),
        followers=passage.paths,
    )


def _sailed_stretch(flow: Ints) -> Ints:
    """The stations of the busiest unbroken stretch, less its thin ends."""
    (sailed,) = (flow >= 2).nonzero()
    breaks = sailed[1:] - sailed[:-1] > _LONGEST_BREAK_STATIONS
    if breaks.any():
        stretch = np.append(0, breaks.cumsum())
        sailed = sailed[stretch == np.bincount(stretch, flow[sailed]).argmax()]
    # Where trips end on a slant, such as the area's edge, the last few all lie to one side.
    around = np.arange(-_SLANT_STATIONS, _SLANT_STATIONS + 1)[:, None] + sailed
    least = _FULL_END * flow.take(around, mode="clip").max(axis=0)
    busy = sailed[flow[sailed] >= np.maximum(least, max(FEWEST_TRIPS, _THINNEST_END * flow.max()))]
    return np.arange(busy[0], busy[-1] + 1) if len(busy) else busy


def _lengthened(grown: Candidate, paths: Paths) -> Corridor:
    search = grown.search
    passage = search.follow(paths, grown.followers)
    head, tail = (_continuation(grown, paths, passage, way) for way in (-1, 1))
    if not len(head) and not len(tail):
        return search
    line = np.concatenate([head[::-1], search.line, tail])
    rows = np.arange(-len(head), len(line) - len(head))
    return Corridor(line, search.left.take(rows, mode="clip"), search.right.take(rows, mode="clip"))


def _continuation(grown: Candidate, paths: Paths, passage: Passage, way: int) -> Floats:
    """Points past the end (`way` 1) or start (-1): the trip that most others stay beside."""
    search, end, nothing = grown.search, -1 if way > 0 else 0, np.empty((0, 3))
    beyond = way * passage.place.beyond
    # The legs that cross the end line inside the search corridor, by their outer point.
    past = beyond > 0
    crossing = past[1:] > past[:-1] if way > 0 else past[:-1] > past[1:]
    exits = (crossing & (passage.sailed[1:] > 0)).nonzero()[0] + (way > 0)
    if len(exits) < FEWEST_TRIPS:
        return nothing
    width = search.left[end] + search.right[end]
    near_end = np.abs(search.along - search.along[end]) <= max(search.length / 10, 2 * width)
    wanted = max(_CARRY_ON * grown.flow[near_end].max(), _THINNEST_END * grown.flow.max())
    wanted *= len(passage.paths) / grown.trips / len(exits)  # as a share of the exits
    if wanted > 1:
        return nothing

    # A tail is the rest of a trip, from where it crosses the end line.
    exits = at_most(exits, _MOST_TAILS)
    first, trip = (
        passage.rows[exits],
        passage.paths[passage.offsets.searchsorted(exits, "right") - 1],
    )
    last = paths.offsets[trip + 1] - 1 if way > 0 else paths.offsets[trip]
    origin = paths.along[first] - way * beyond[exits]
    lengths = way * (paths.along[last] - origin)
    needed = max(int(wanted * len(exits)), FEWEST_TRIPS)
    furthest = np.sort(lengths)[-needed]
    if furthest < _SHORTEST_TAIL * search.length:
        return nothing
    marks = _TAIL_MARKS * min(furthest, 2 * search.length)
    tails = paths.points_at(origin + way * marks[:, None]) - search.line[end]
    tails[marks[:, None] > lengths] = np.nan
    products = tails @ tails.transpose(0, 2, 1)
    squares = products.diagonal(axis1=1, axis2=2)
    apart = squares[:, None] + squares[:, :, None] - 2 * products  # squared; (marks, tails, tails)
    beside = apart <= np.square(width / 2 + marks / 10)[:, None, None]
    support = np.logical_and.accumulate(beside).sum(axis=2)
    support[support < needed] = 0
    best = support.sum(axis=0).argmax()
    if not support[0, best]:
        return nothing

    reach = marks[np.count_nonzero(support[:, best]) - 1]
    rows = np.arange(first[best], last[best] + way, way)
    along = way * (paths.along[rows] - origin[best])
    kept = along <= reach
    # Start from the line's own end, so that a trip on one side of a wide lane makes no jog.
    aside = passage.place.offset[exits[best]] * search.starboard[end]
    fading = 1 - along[kept] / max(reach, 4 * width)
    return np.asarray(paths.points[rows[kept]] - fading[:, None] * aside)
