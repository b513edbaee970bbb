"""Finding routes: QuickBundles proposes, growth joins, and only new water makes a new route."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.routes.corridor import ALIGNED, Corridor
from wakeline.routes.growth import FEWEST_TRIPS, NARROWEST, Grown, grow
from wakeline.routes.matching import tolerant
from wakeline.routes.quickbundles import QuickBundles
from wakeline.routes.route import Route
from wakeline.routes.sections import smoothed
from wakeline.routes.statistics import measure_routes
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.paths import Paths, norm
from wakeline.tracks.resample import space_evenly
from wakeline.tracks.segmentation import SHORTEST_TRIP

_POINTS = 12
_BUNDLE_SHARE = 1 / 8  # the QuickBundles threshold, as a share of trip length
_SEED_SHARE = 1 / 60  # the least half-width that a seed starts with, as a share of its length
_LONE_SEED = 8000.0  # metres; long trips start and end too variously to bundle
_EXPLAINED = 0.88  # a trip this much inside a route can start no other
_NEW_WATER = 0.12  # the share of a new route that lies outside all others
_SMALLEST_BRANCH = 0.03  # of the traffic on the route that it leaves
_SURROUNDINGS = 3.0  # corridor widths
_LEAST_SHARE = 0.12  # of the unexplained traffic in a route's surroundings
_SMALLEST_NEIGHBOUR = 0.004  # of the traffic on any route nearby
_SPUR = 0.15  # of a branch's own traffic
_SLENDER = 3.0  # a route is this many times longer than wide


def find_routes(trips: Tracks) -> list[Route]:
    """The routes that the trips keep to, not yet named. The result depends on the trips' order."""
    paths = Paths.of(trips)
    grown = discover(paths)
    while True:
        corridors, flows = [each.corridor for each in grown], [each.flow for each in grown]
        routes = measure_routes(corridors, flows, paths, trips.sog)
        # A route can lose its trips to one that was found later and fits them better.
        used = [route.trips >= FEWEST_TRIPS for route in routes]
        if all(used):
            return routes
        grown = [each for each, keep in zip(grown, used, strict=True) if keep]


def discover(paths: Paths) -> list[Grown]:
    """The routes that the paths keep to. The result depends on their order."""
    routes: list[Grown] = []
    boxes = np.empty((0, 2, 3))
    free, may_seed = np.ones((2, len(paths)), np.bool_)
    lines = space_evenly(paths.points, paths.offsets, np.full(len(paths), _POINTS))
    lines = lines.reshape(-1, _POINTS, 3)
    for bundle in _bundles(lines, paths.length):
        # One bundle can hold several routes that part only near their ends.
        while _can_seed(members := bundle[may_seed[bundle]], paths.length):
            unexplained = np.flatnonzero(free)
            grown = grow(_seed(members, lines, paths), paths, unexplained)
            if grown is None:
                break
            may_seed[grown.followers] = False
            box = grown.corridor.box
            touching = ((boxes[:, 0] <= box[1]) & (boxes[:, 1] >= box[0])).all(axis=1)
            neighbours = [routes[index] for index in np.flatnonzero(touching)]
            grown = _without_spurs(grown, neighbours)
            if _is_new(grown, neighbours) and _stands_out(grown, paths, unexplained):
                routes.append(grown)
                boxes = np.concatenate([boxes, [box]])
                explained = _explained(grown, paths, unexplained)
                free[explained] = may_seed[explained] = False
            if may_seed[members].all():
                break
    return routes


def _explained(grown: Grown, paths: Paths, free: Ints) -> Ints:
    corridor = tolerant(grown.corridor)
    passage = corridor.follow(paths, corridor.near(paths, free))
    return passage.paths[passage.inside >= _EXPLAINED * paths.length[passage.paths]]


def _bundles(lines: Floats, length: Floats) -> Iterator[Ints]:
    """Bundles of similar lines, the weightiest first.

    Lines of each octave of length get a threshold in proportion, so the same rule serves a ferry
    crossing and an ocean lane, even in one data set.
    """
    octave = np.rint(np.log2(length))
    labels, count = np.empty(len(lines), np.int64), 0
    for power in np.unique(octave):
        bundles = QuickBundles(2**power * _BUNDLE_SHARE).fit(lines[octave == power])
        labels[octave == power] = count + bundles.labels_
        count += len(bundles.sizes_)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    for label in np.argsort(-np.bincount(labels, np.sqrt(length)), kind="stable"):
        yield members[label]


def _can_seed(members: Ints, length: Floats) -> bool:
    return len(members) > 1 or (len(members) == 1 and length[members[0]] >= _LONE_SEED)


def _seed(members: Ints, lines: Floats, paths: Paths) -> Corridor:
    """The bundle's most typical trip: unlike the centroid, it was sailed, so it is on water."""
    apart = norm(lines[members] - np.median(lines[members], axis=0)).mean(axis=1)
    longest_leg = [paths.legs[paths.offsets[i] : paths.offsets[i + 1]].max() for i in members]
    typical = members[np.argmin(apart + longest_leg)]
    width = max(_SEED_SHARE * paths.length[typical], 2 * NARROWEST)
    seed = Corridor.around(paths[typical], width)
    if len(members) >= FEWEST_TRIPS:
        width = max(width, 2 * float(np.median(seed.follow(paths, members).offset)))
    return Corridor.around(seed.line, width)


def _stands_out(grown: Grown, paths: Paths, free: Ints) -> bool:
    """Whether this is more than a few trips that happen to agree in busy water."""
    corridor = grown.corridor
    slenderness = corridor.length / _mean_width(corridor)
    if corridor.length < SHORTEST_TRIP or slenderness < _SLENDER:
        return False
    traffic = _traffic_along(corridor.widened(_SURROUNDINGS), paths, free)
    share = float(np.median(grown.flow / np.maximum(traffic, 1)))
    # A small share convinces only with many trips, on a line much longer than wide.
    return share >= max(_LEAST_SHARE, 1.25 / grown.usual_flow, 1.2 / slenderness)


def _mean_width(corridor: Corridor) -> float:
    return float(np.trapezoid(corridor.left + corridor.right, corridor.along)) / corridor.length


def _traffic_along(corridor: Corridor, paths: Paths, free: Ints) -> Floats:
    """Metres sailed per metre of corridor at each station, on any course but the opposite one."""
    passage = corridor.follow(paths, corridor.near(paths, free))
    rows, place, legs = passage.rows, passage.place, paths.legs[passage.rows]
    station = np.rint(place.station).astype(np.int64)
    steps = paths.points[rows] - paths.points[rows - 1]
    counted = np.einsum("pa,pa->p", steps, corridor.forward[station]) > -ALIGNED * legs
    counted &= (np.abs(place.offset) <= corridor.width_at(place)) & (place.beyond == 0)
    metres = np.bincount(station[counted], legs[counted], len(corridor.line))
    return smoothed(metres / np.gradient(corridor.along), 4)


def _is_new(grown: Grown, neighbours: list[Grown]) -> bool:
    """Whether enough of the line, with enough traffic, lies outside the routes going its way."""
    if any(grown.usual_flow < _SMALLEST_NEIGHBOUR * route.usual_flow for route in neighbours):
        return False
    shared, trunk = _shared(grown.corridor, neighbours, touching=True)
    new = ~shared & (grown.flow >= max(FEWEST_TRIPS, _SMALLEST_BRANCH * trunk))
    metres = np.diff(grown.corridor.along)[new[1:]].sum()
    return bool(metres >= max(_NEW_WATER * grown.corridor.length, SHORTEST_TRIP))


def _without_spurs(grown: Grown, neighbours: list[Grown]) -> Grown:
    """A branch grows from trips that its trunk left over, so past the fork it may follow strays."""
    shared, _ = _shared(grown.corridor, neighbours, touching=False)
    stations, busiest = np.arange(len(shared)), int(grown.flow.argmax())
    thin = grown.flow < _SPUR * grown.flow.max()
    kept = np.ones(len(shared), np.bool_)
    for outward in (stations[busiest:], stations[busiest::-1]):
        leaves = np.logical_or.accumulate(shared[outward]) & ~shared[outward]
        for at in np.flatnonzero(np.diff(leaves.astype(int)) > 0) + 1:
            if np.mean(thin[outward[at:]]) > 0.7:
                kept[outward[at:]] = False
    if kept.all() or kept.sum() < 4:
        return grown
    corridor, fence = (
        Corridor(each.line[kept], each.left[kept], each.right[kept])
        for each in (grown.corridor, grown.fence)
    )
    return replace(grown, corridor=corridor, fence=fence, flow=grown.flow[kept])


def _shared(corridor: Corridor, others: list[Grown], *, touching: bool) -> tuple[Mask, float]:
    """The stations in, or `touching`, a route going the same way; and the busiest one's flow."""
    shared, trunk = np.zeros(len(corridor.line), np.bool_), 0.0
    line = Paths.through(corridor.line, np.array([0, len(corridor.line)]))
    for route in others:
        other = route.corridor
        place = other.follow(line, np.zeros(1, np.int64)).place
        station = np.rint(place.station).astype(np.int64)
        own = np.where(place.offset < 0, corridor.right, corridor.left) * touching
        within = np.hypot(place.offset, place.beyond) <= other.width_at(place) + own
        within &= np.einsum("sa,sa->s", other.forward[station], corridor.forward) >= ALIGNED
        if within.any():
            trunk = max(trunk, float(np.median(route.flow[station[within]])))
        shared |= within
    return shared, trunk
