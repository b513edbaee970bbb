"""Growing one route from one trip.

The line moves to the median of the trips that follow it, and is lengthened at both ends for as
long as enough of them carry on together. Medians and quartiles give stray trips no pull.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor, Passage
from wakeline.routes.sections import Sections, smoothed
from wakeline.tracks.paths import Paths, distance_along, norm, points_at

FEWEST_TRIPS = 3
NARROWEST = 60.0  # metres to either side: a ship's breadth and the error of its fix
_LOYAL = 0.8  # a follower is inside for this share of the way that it is alongside
_FENCE = 1.5  # Tukey's: interquartile ranges beyond the quartiles
_THINNEST_END = 0.04  # of the busiest station's flow
_FULL_END, _SLANT = 0.6, 2  # an end keeps this share of the flow within so many stations
_CARRY_ON = 0.3  # of the trips that reach an end, to lengthen the line there
_MOST_NEAR, _MOST_FOLLOWERS, _MOST_TAILS, _TAIL_POINTS = 3000, 1000, 24, 16
_LONGEST_BREAK = 6  # stations; at a sharp corner no trip runs along the line
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Grown:
    corridor: Corridor  # holds nearly all of the followers
    fence: Corridor  # wider: where followers are looked for
    flow: Floats  # followers passing each station
    trips: float  # that follow it
    followers: Ints  # all of them, or in busy water a sample

    @cached_property
    def usual_flow(self) -> float:
        return float(np.median(self.flow))


def grow(seed: Corridor, paths: Paths, free: Ints) -> Grown | None:
    """The route that the `free` paths make of `seed`, or None if too few follow it."""
    grown = _centred(seed.respaced(), paths, free)
    for _ in range(_MOST_ROUNDS):
        if grown is None:
            return None
        before, grown = grown, _centred(_lengthened(grown, paths).respaced(), paths, free)
        if grown is None:
            return None
        longer = grown.corridor.length > 1.03 * before.corridor.length
        if not longer and grown.trips <= 1.03 * before.trips:
            break
    return grown


def measure_width(line: Corridor, paths: Paths) -> Corridor:
    """The corridor that traffic keeps to around a line that must stay where it is."""
    fence = corridor = line
    for _ in range(4):
        passage, loyal = _followers(fence, paths, fence.near(paths))
        if len(loyal) < FEWEST_TRIPS:
            break
        fence, corridor = _bounds(line.line, _sections(fence, passage, loyal), 0.0)
    return corridor


def _followers(fence: Corridor, paths: Paths, near: Ints) -> tuple[Passage, Ints]:
    passage = fence.follow(paths, _at_most(near, _MOST_NEAR))
    enough = np.minimum(paths.length[passage.paths], fence.length) / 5
    loyal = (passage.inside >= _LOYAL * passage.alongside) & (passage.inside >= enough)
    return passage, np.flatnonzero(loyal)


def _sections(fence: Corridor, passage: Passage, loyal: Ints) -> Sections:
    which = _at_most(loyal, _MOST_FOLLOWERS)
    return Sections(fence.at_stations(passage, passage.place.offset, which)).own_side()


def _bounds(line: Floats, sections: Sections, shift: Floats | float) -> tuple[Corridor, Corridor]:
    """The fence and the corridor around `line`, which lies `shift` to starboard of the old one."""
    edge_left, lower, upper, edge_right = sections.quantiles(0.02, 0.25, 0.75, 0.98) - shift
    spread = upper - lower
    # The outermost of a few trips understates where the next one may sail.
    margin = (edge_right - edge_left) / np.maximum(sections.flow, 2)
    fence = _FENCE * spread - lower, upper + _FENCE * spread
    edges = margin - edge_left, edge_right + margin
    left, right, inner_left, inner_right = (
        smoothed(np.maximum(side, 0.0), 4) + NARROWEST for side in (*fence, *edges)
    )
    return (
        Corridor(line, left + NARROWEST, right + NARROWEST),
        Corridor(line, inner_left, inner_right),
    )


def _centred(fence: Corridor, paths: Paths, free: Ints) -> Grown | None:
    """Move the line to its followers' median, and cut off ends that few of them reach."""
    near = fence.near(paths, free)
    passage, loyal = _followers(fence, paths, near)
    if len(loyal) < FEWEST_TRIPS:
        return None
    sections = _sections(fence, passage, loyal)
    shift = sections.quantiles(0.5)[0]
    line = fence.line + shift[:, None] * fence.starboard
    line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    kept = _sailed_stretch(sections.flow)
    # Moved inwards by more than a bend's radius, stations would double back.
    kept = kept[np.einsum("sa,sa->s", Corridor.around(line, 0).forward, fence.forward)[kept] > 0]
    if len(kept) < 4:
        return None
    fence, corridor = (
        Corridor(line[kept], each.left[kept], each.right[kept])
        for each in _bounds(line, sections, shift)
    )
    trips = len(loyal) * len(near) / len(passage.paths)
    flow = sections.flow[kept] * (trips / min(len(loyal), _MOST_FOLLOWERS))
    return Grown(corridor, fence, flow, trips, passage.paths[loyal])


def _sailed_stretch(flow: Ints) -> Ints:
    """The stations of the busiest unbroken stretch, less its thin ends."""
    sailed = np.flatnonzero(flow >= 2)
    stretch = np.cumsum(np.diff(sailed, prepend=0) > _LONGEST_BREAK)
    sailed = sailed[stretch == np.bincount(stretch, flow[sailed], 1).argmax()]
    busy = sailed[flow[sailed] >= max(FEWEST_TRIPS, _THINNEST_END * flow.max())]
    # Where trips end on a slant, such as the area's edge, the last few all lie to one side.
    nearby = sliding_window_view(np.pad(flow, _SLANT), 2 * _SLANT + 1).max(axis=1)
    busy = busy[flow[busy] >= _FULL_END * nearby[busy]]
    return np.arange(busy[0], busy[-1] + 1) if len(busy) else busy


def _lengthened(grown: Grown, paths: Paths) -> Corridor:
    fence = grown.fence
    passage = fence.follow(paths, _at_most(grown.followers, _MOST_FOLLOWERS))
    head, tail = (_continuation(grown, paths, passage, way) for way in (-1, 1))
    line = np.concatenate([head[::-1], fence.line, tail])
    if len(line) == len(fence.line):
        return fence
    left, right = (
        np.concatenate([[side[0]] * len(head), side, [side[-1]] * len(tail)])
        for side in (fence.left, fence.right)
    )
    return Corridor(line, left, right)


def _continuation(grown: Grown, paths: Paths, passage: Passage, way: int) -> Floats:
    """Points past the end (`way` 1) or start (-1): the trip that most others stay beside."""
    fence, end, nothing = grown.fence, -1 if way > 0 else 0, np.empty((0, 3))
    width = fence.left[end] + fence.right[end]
    beyond = way * passage.place.beyond
    # The legs that cross the end line inside the fence, by their outer point.
    outer, inner = (slice(1, None), slice(-1))[::way]
    crossing = (passage.sailed[1:] > 0) & (beyond[outer] > 0) & (beyond[inner] <= 0)
    exits = np.flatnonzero(crossing) + (way > 0)
    near_end = np.abs(fence.along - fence.along[end]) <= max(fence.length / 10, 2 * width)
    sampled = len(passage.paths) / grown.trips
    wanted = sampled * max(_CARRY_ON * grown.flow[near_end].max(), _THINNEST_END * grown.flow.max())
    if len(exits) < max(wanted, FEWEST_TRIPS):
        return nothing

    tails = []
    for row in _at_most(exits, _MOST_TAILS):
        trip = np.searchsorted(passage.offsets, row, "right") - 1
        points = paths[passage.paths[trip]][row - passage.offsets[trip] :: way]
        tails.append((points, beyond[row] + distance_along(points)))
    needed = max(int(wanted * len(tails) / len(exits)), FEWEST_TRIPS)
    lengths = np.array([along[-1] for _, along in tails])
    reach = min(np.sort(lengths)[-needed], 2 * fence.length)
    marks = np.linspace(0, reach, _TAIL_POINTS + 1)[1:]
    lines = np.array([points_at(points, along, marks) for points, along in tails])
    lines[marks > lengths[:, None]] = np.nan
    beside = norm(lines[:, None] - lines[None]) <= width / 2 + marks / 10
    company = np.logical_and.accumulate(beside, axis=2).sum(axis=1)
    company[company < needed] = 0
    best = int(company.sum(axis=1).argmax())
    if not company[best, 0]:
        return nothing
    points, along = tails[best]
    reach = marks[np.count_nonzero(company[best]) - 1]
    kept = along <= reach
    # Start from the line's own end, so that a trip on one side of a wide lane makes no jog.
    aside = passage.place.offset[_at_most(exits, _MOST_TAILS)[best]] * fence.starboard[end]
    return np.asarray(points[kept] - np.outer(1 - along[kept] / max(reach, 4 * width), aside))


def _at_most(items: Ints, count: int) -> Ints:
    """An even sample."""
    return items if len(items) <= count else items[np.arange(count) * len(items) // count]
