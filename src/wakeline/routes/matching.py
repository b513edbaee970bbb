"""Putting each trip on the route that holds most of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor, Demand
from wakeline.routes.path_index import PathIndex
from wakeline.routes.sections import median
from wakeline.tracks.paths import Paths

NO_ROUTE = -1
_ON_ROUTE = Demand(share=1 / 3)
_LEAST_WIDTHS = 1.5  # sailed inside, by a trip that is mostly elsewhere
_LONGEST_INSIDE = 1.5  # of the route's length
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
        line[end] += way * (wider.left[end] + wider.right[end]) / 2 * corridor.forward[end]
    return Corridor(line, wider.left, wider.right)


def match_paths(paths: Paths, corridors: Sequence[Corridor], flows: Sequence[Floats]) -> Match:
    """Each path is judged along its own heard length only, so a partial trip loses nothing."""
    match = Match(np.full(len(paths), NO_ROUTE), np.full(len(paths), np.nan))
    if not len(paths) or not corridors:
        return match
    best, index = np.full(len(paths), -np.inf), PathIndex(paths)
    for route, (narrow, flow) in enumerate(zip(corridors, flows, strict=True)):
        corridor = tolerant(narrow)
        near, _ = index.near(corridor, _ON_ROUTE)
        near = near[_ON_ROUTE.share * paths.length[near] <= _LONGEST_INSIDE * corridor.length]
        if not len(near):
            continue
        passage = corridor.follow(paths, near, _ON_ROUTE)
        share = passage.inside / np.maximum(paths.length[passage.paths], 1)
        width = corridor.left + corridor.right
        merit = (_DENSITY_WEIGHT * np.log((flow + 1) / width))[passage.nearest]
        merit -= _OFFSET_WEIGHT * np.abs(passage.place.offset) / passage.width
        merit = np.add.reduceat(merit * passage.sailed, passage.offsets[:-1])
        score = share + merit / np.maximum(passage.inside, 1)
        score += _SPAN_WEIGHT * passage.inside / corridor.length
        fits = (share >= 0.5) | (passage.inside >= _LEAST_WIDTHS * median(width))
        better = fits & (score > best[passage.paths])
        won = passage.paths[better]
        best[won], match.route[won] = score[better], route
        match.offset_m[won] = passage.offset[better]
    return match
