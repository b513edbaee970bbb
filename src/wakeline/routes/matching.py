"""Putting each trip on the route that holds most of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor
from wakeline.tracks.paths import Paths

NO_ROUTE = -1
_LEAST_INSIDE = 1 / 3  # of the trip's own length
_LEAST_STAY = 1.5  # corridor widths, for a trip that is mostly elsewhere
# Where routes share water and hold a trip equally, the likelier one takes it.
_DENSITY_WEIGHT, _SPAN_WEIGHT, _OFFSET_WEIGHT = 0.02, 0.05, 0.03


class Match(NamedTuple):
    """For each trip."""

    route: Ints  # an index, or `NO_ROUTE`
    offset_m: Floats  # the mean distance from the centre line; NaN without a route


def tolerant(corridor: Corridor) -> Corridor:
    """The water in which a trip still counts as on the route."""
    wider = corridor.widened(1.5, 40.0)
    line = wider.line.copy()
    for end, way in ((0, -1), (-1, 1)):
        line[end] += way * corridor.forward[end] * (wider.left[end] + wider.right[end]) / 2
    return Corridor(line, wider.left, wider.right)


def match_paths(paths: Paths, corridors: Sequence[Corridor], flows: Sequence[Floats]) -> Match:
    """Each path is judged along its own length only, so a partial trip loses nothing."""
    match = Match(np.full(len(paths), NO_ROUTE), np.full(len(paths), np.nan))
    best = np.full(len(paths), -np.inf)
    for route, (narrow, flow) in enumerate(zip(corridors, flows, strict=True)):
        corridor = tolerant(narrow)
        near = corridor.near(paths)
        near = near[_LEAST_INSIDE * paths.length[near] <= 1.5 * corridor.length]
        if not len(near):
            continue
        passage = corridor.follow(paths, near)
        share = passage.inside / np.maximum(paths.length[near], 1)
        station = np.rint(passage.place.station).astype(np.int64)
        width = corridor.left + corridor.right
        merit = _DENSITY_WEIGHT * np.log((flow + 1) / width)[station]
        merit -= _OFFSET_WEIGHT * np.abs(passage.place.offset) / corridor.width_at(passage.place)
        merit = np.add.reduceat(merit * passage.sailed, passage.offsets[:-1])
        score = share + merit / np.maximum(passage.inside, 1)
        score += _SPAN_WEIGHT * passage.inside / corridor.length
        stays = (share >= _LEAST_INSIDE) & (passage.inside >= _LEAST_STAY * np.median(width))
        better = (stays | (share >= 0.5)) & (score > best[near])
        won = near[better]
        best[won], match.route[won] = score[better], route
        match.offset_m[won] = passage.offset[better]
    return match
