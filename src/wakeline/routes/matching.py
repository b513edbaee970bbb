"""Putting each trip on the route that holds most of it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor, Demand, Passage
from wakeline.routes.path_index import PathIndex
from wakeline.routes.sections import median
from wakeline.threads import map_on_threads, thread_count
from wakeline.tracks.paths import Paths

NO_ROUTE = -1
_ON_ROUTE = Demand(share=1 / 3)
_LEAST_WIDTHS = 1.5  # sailed inside, by a trip that is mostly elsewhere
_LONGEST_INSIDE = 1.5  # of the route's length
# Where routes share water and hold a trip equally, the likelier one takes it.
_DENSITY_WEIGHT, _SPAN_WEIGHT, _OFFSET_WEIGHT = 0.02, 0.05, 0.03
_POINTS_FOR_THREADS = 5000  # for each route


class Match(NamedTuple):
    """For each trip."""

    route: Ints  # an index, or `NO_ROUTE`
    offset_m: Floats  # the mean distance from the centre line; NaN without a route
    coverage: Floats  # the share of the route's length that it sailed; likewise

    def take(self, rows: Ints) -> Self:
        return type(self)(self.route[rows], self.offset_m[rows], self.coverage[rows])

    def put(self, rows: Ints, other: Self) -> None:
        for column, values in zip(self, other, strict=True):
            column[rows] = values


def tolerant(corridor: Corridor) -> Corridor:
    """The water in which a trip still counts as on the route."""
    wider = corridor.widened(1.5, 40.0)
    line = wider.line.copy()
    for end, way in ((0, -1), (-1, 1)):
        line[end] += way * (wider.left[end] + wider.right[end]) / 2 * corridor.forward[end]
    return Corridor(line, wider.left, wider.right)


def match_paths(paths: Paths, corridors: Sequence[Corridor], flows: Sequence[Floats]) -> Match:
    """Each path is judged along its own length only, so a partial trip loses nothing.

    What was heard of it decides. Only if that fits no route are its gaps taken as straight legs.
    """
    lanes = [(corridor, tolerant(corridor)) for corridor in corridors]
    match = _best_routes(paths, lanes, flows)
    unmatched = np.flatnonzero(match.route == NO_ROUTE)
    heard = paths.take(unmatched)
    whole = Paths.through(heard.points, heard.offsets)
    gappy = np.flatnonzero(whole.length > heard.length)
    match.put(unmatched[gappy], _best_routes(whole.take(gappy), lanes, flows))
    return match


def match_on_threads(paths: Paths, corridors: Sequence[Corridor], flows: Sequence[Floats]) -> Match:
    """The same for many paths. Threads pay only where the compiled loops outweigh Python's."""
    if len(paths.points) <= _POINTS_FOR_THREADS * max(len(corridors), 1):
        return match_paths(paths, corridors, flows)
    shares = np.array_split(np.arange(len(paths)), thread_count())
    matches = map_on_threads(lambda rows: match_paths(paths.take(rows), corridors, flows), shares)
    return Match(*map(np.concatenate, zip(*matches, strict=True)))


def coverage(route: Corridor, passage: Passage) -> Floats:
    """The share of the route along which each path got on, gaps in reception included."""
    place, starts = passage.place, passage.offsets[:-1]
    inside = np.abs(place.offset) <= passage.width
    along = np.interp(place.station, np.arange(len(route.line)), route.along / route.length)
    progress = np.zeros(len(along))
    progress[1:] = (along[1:] - along[:-1]) * (inside[1:] & inside[:-1])
    progress[starts] = 0
    return np.add.reduceat(progress, starts).clip(0, 1)


def _best_routes(
    paths: Paths, lanes: Sequence[tuple[Corridor, Corridor]], flows: Sequence[Floats]
) -> Match:
    """A lane is a route's corridor, and its tolerant one."""
    match = Match(np.full(len(paths), NO_ROUTE), *np.full((2, len(paths)), np.nan))
    if not len(paths) or not lanes:
        return match
    best, index = np.full(len(paths), -np.inf), PathIndex(paths)
    for route, ((own, corridor), flow) in enumerate(zip(lanes, flows, strict=True)):
        near, _ = index.near(corridor, _ON_ROUTE)
        if not len(near):
            continue
        width = corridor.left + corridor.right
        density = _DENSITY_WEIGHT * np.log((flow + 1) / width)
        spans = paths.length[near] / corridor.length
        may_win = 1 + density.max() + _SPAN_WEIGHT * spans > best[near]
        near = near[may_win & (_ON_ROUTE.share * spans <= _LONGEST_INSIDE)]
        if not len(near):
            continue
        passage = corridor.follow(paths, near, _ON_ROUTE)
        share = passage.inside / np.maximum(paths.length[passage.paths], 1)
        merit = density[passage.nearest]
        merit -= _OFFSET_WEIGHT * np.abs(passage.place.offset) / passage.width
        merit = np.add.reduceat(merit * passage.sailed, passage.offsets[:-1])
        score = share + merit / np.maximum(passage.inside, 1)
        score += _SPAN_WEIGHT * passage.inside / corridor.length
        fits = (share >= 0.5) | (passage.inside >= _LEAST_WIDTHS * median(width))
        better = fits & (score > best[passage.paths])
        won = passage.paths[better]
        best[won], match.route[won] = score[better], route
        match.offset_m[won] = passage.offset[better]
        match.coverage[won] = coverage(own, passage)[better]
    return match
