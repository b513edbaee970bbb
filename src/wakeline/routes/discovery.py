"""Finding routes: QuickBundles proposes, growth joins, and only new water makes a new route."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.routes.corridor import Corridor, Demand
from wakeline.routes.corridor_loops import ALIGNED
from wakeline.routes.growth import FEWEST_TRIPS, NARROWEST_M, Candidate, at_most, grow
from wakeline.routes.matching import tolerant
from wakeline.routes.path_index import PathIndex
from wakeline.routes.quickbundles import QuickBundles
from wakeline.routes.sections import median, smoothed
from wakeline.tracks.arrays import offsets_of
from wakeline.tracks.paths import Paths, norm
from wakeline.tracks.segmentation import SHORTEST_TRIP

_FEWEST_POINTS = 4  # of a stretch of trip that helps to shape routes
_BUNDLE_POINTS = 12
_BUNDLE_SHARE = 1 / 8  # the QuickBundles threshold, as a share of trip length
_SEED_SHARE = 1 / 60  # the least half-width that a seed starts with, as a share of its length
_LONE_SEED_M = 8000.0  # long trips start and end too variously to bundle
_EXPLAINED = Demand(share=0.88)  # a trip this much inside a route can start no other
_NEW_WATER = 0.12  # the share of a new route that lies outside all others
_SMALLEST_BRANCH = 0.03  # of the traffic on the route that it leaves
_SURROUNDINGS = 3.0  # corridor widths
_LEAST_SHARE = 0.12  # of the unexplained traffic in a route's surroundings
_SMALLEST_NEIGHBOUR = 0.004  # of the traffic on any route nearby
_SPUR = 0.15  # of a branch's own traffic
_SLENDER = 3.0  # a route is this many times longer than wide
_CELL_SHARE, _SMALLEST_CELL_M = 1 / 12, 400.0  # of the index; a share of the mean length
_MOST_SAMPLED = 200  # trips, for a seed's width and for the traffic around a route


class _Overlap(NamedTuple):
    """For each station of a candidate, against one route going the same way."""

    inside: Mask  # the candidate's line is in the route's corridor
    touching: Mask  # the two corridors meet
    flow: Floats  # the route's


def heard_stretches(paths: Paths, after_gap: Mask) -> tuple[Paths, Ints]:
    """Cut at gaps and simplified, so that no line crosses unheard water; and the path of each."""
    stretches = paths.split(after_gap)
    enough = stretches.sizes >= _FEWEST_POINTS
    path = paths.offsets.searchsorted(stretches.offsets[:-1], "right") - 1
    stretches = stretches.simplified()
    (kept,) = (enough & (2 * stretches.radius >= SHORTEST_TRIP)).nonzero()
    return stretches.take(kept), path[kept]


def discover(paths: Paths) -> list[Candidate]:
    """The routes that paths without gaps keep to. The result depends on their order."""
    routes: list[Candidate] = []
    if len(paths) < FEWEST_TRIPS:
        return routes
    cell_m = max(_CELL_SHARE * float(paths.length.mean()), _SMALLEST_CELL_M)
    index, boxes = PathIndex(paths, cell_m), np.empty((2, 3, 0))
    may_seed = np.ones(len(paths), np.bool_)
    lines = _evenly_spaced(paths)
    longest_leg = np.maximum.reduceat(paths.legs, paths.offsets[:-1])
    for bundle in _bundles(lines, paths.length):
        # One bundle can hold several routes that part only near their ends.
        while _can_seed(members := bundle[may_seed[bundle]], paths.length):
            grown = grow(_seed(members, lines, longest_leg, paths), index)
            if grown is None:
                break
            may_seed[grown.followers] = False
            box = grown.corridor.box[:, :, None]
            touching = ((boxes[0] <= box[1]) & (boxes[1] >= box[0])).all(axis=0)
            new = _new_part(grown, [routes[i] for i in touching.nonzero()[0]])
            if new is not None and _stands_out(new, index):
                routes.append(new)
                boxes = np.concatenate([boxes, box], axis=2)
                corridor = tolerant(new.corridor)
                near, _ = index.near(corridor, _EXPLAINED)
                explained = corridor.follow(paths, near, _EXPLAINED).paths
                index.remove(explained)
                may_seed[explained] = False
            if may_seed[members].all():
                break
    return routes


def _evenly_spaced(paths: Paths) -> Floats:
    # Just short of the ends, which lie at the same distance as the neighbouring paths' ends.
    shares = np.linspace(1e-4, 1 - 1e-4, _BUNDLE_POINTS)
    return paths.points_at(paths.along[paths.offsets[:-1], None] + paths.length[:, None] * shares)


def _bundles(lines: Floats, length: Floats) -> Iterator[Ints]:
    """Bundles of similar lines, the weightiest first.

    Each octave of length gets a threshold in proportion, so the same rule serves a ferry
    crossing and an ocean lane, even in one data set.
    """
    octave = np.rint(np.log2(length))
    labels, count = np.empty(len(lines), np.int64), 0
    for power in np.unique(octave):
        bundles = QuickBundles(2**power * _BUNDLE_SHARE).fit(lines[octave == power])
        labels[octave == power] = count + bundles.labels_
        count += len(bundles.sizes_)
    members, bounds = np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels)).tolist()
    for label in np.argsort(-np.bincount(labels, np.sqrt(length)), kind="stable").tolist():
        yield members[bounds[label] : bounds[label + 1]]


def _can_seed(members: Ints, length: Floats) -> bool:
    return len(members) > 1 or (len(members) == 1 and length[members[0]] >= _LONE_SEED_M)


def _seed(members: Ints, lines: Floats, longest_leg: Floats, paths: Paths) -> Corridor:
    """The bundle's most typical trip: unlike the centroid, it was sailed, so it is on water."""
    typical = members[longest_leg[members].argmin()]
    if len(members) >= FEWEST_TRIPS:
        members = at_most(members, _MOST_SAMPLED)
        middle = np.sort(lines[members], axis=0)[len(members) // 2]
        apart = norm(lines[members] - middle).mean(axis=1)
        typical = members[(apart + longest_leg[members]).argmin()]
    width = max(_SEED_SHARE * paths.length[typical], 2 * NARROWEST_M)
    seed = Corridor.around(paths[typical], width)
    if len(members) < FEWEST_TRIPS:
        return seed
    return Corridor.around(seed.line, max(width, 2 * median(seed.follow(paths, members).offset)))


def _stands_out(candidate: Candidate, index: PathIndex) -> bool:
    """Whether this is more than a few trips that happen to agree in busy water."""
    corridor = candidate.corridor
    slenderness = corridor.length / _mean_width(corridor)
    # A small share convinces only with many trips, on a line much longer than wide.
    least = max(_LEAST_SHARE, 1.25 / max(candidate.usual_flow, 1), 1.2 / slenderness)
    if corridor.length < SHORTEST_TRIP or slenderness < _SLENDER:
        return False
    traffic = _traffic_along(corridor.widened(_SURROUNDINGS), index)
    return median(candidate.flow / np.maximum(traffic, 1)) >= least


def _mean_width(corridor: Corridor) -> float:
    width, along = corridor.left + corridor.right, corridor.along
    return float((width[1:] + width[:-1]) @ (along[1:] - along[:-1])) / 2 / corridor.length


def _traffic_along(corridor: Corridor, index: PathIndex) -> Floats:
    """Metres sailed per metre of corridor at each station, on any course but the opposite one."""
    paths, size = index.paths, len(corridor.line)
    near, _ = index.near(corridor, Demand(), -ALIGNED)
    passage = corridor.follow(paths, at_most(near, _MOST_SAMPLED))
    place = passage.place
    (ends,) = ((np.abs(place.offset) <= passage.width) & (place.beyond == 0)).nonzero()
    rows, here, before = passage.rows[ends], passage.nearest[ends], passage.nearest[ends - 1]
    legs, steps = paths.legs[rows], paths.points[rows] - paths.points[rows - 1]
    legs *= np.einsum("pa,pa->p", steps, corridor.forward[here]) > -ALIGNED * legs
    # Each leg is spread over the stations that it passes, which may be many.
    low, high = np.minimum(here, before), np.maximum(here, before) + 1
    along = corridor.along
    edges = np.concatenate([along[:1], (along[1:] + along[:-1]) / 2, along[-1:]])
    density = legs / (edges[high] - edges[low])
    changes = np.bincount(low, density, size + 1) - np.bincount(high, density, size + 1)
    return smoothed(changes[:-1].cumsum(), 4) * (len(near) / max(len(passage.paths), 1))


def _new_part(candidate: Candidate, neighbours: list[Candidate]) -> Candidate | None:
    """Less its spurs, if enough of it, with enough traffic, is outside the routes going its way."""
    overlaps = list(_overlaps(candidate.corridor, neighbours))
    kept = np.arange(len(candidate.flow))
    if overlaps:
        kept = _without_spurs(candidate.flow, np.any([each.inside for each in overlaps], axis=0))
        candidate = candidate.take(kept)
    if any(candidate.usual_flow < _SMALLEST_NEIGHBOUR * route.usual_flow for route in neighbours):
        return None
    new, trunk = np.ones(len(kept), np.bool_), 0.0
    for overlap in overlaps:
        if (shared := overlap.touching[kept]).any():
            new &= ~shared
            trunk = max(trunk, median(overlap.flow[kept[shared]]))
    new &= candidate.flow >= max(FEWEST_TRIPS, _SMALLEST_BRANCH * trunk)
    along = candidate.corridor.along
    metres = (along[1:] - along[:-1]) @ new[1:]
    return candidate if metres >= max(_NEW_WATER * along[-1], SHORTEST_TRIP) else None


def _without_spurs(flow: Floats, shared: Mask) -> Ints:
    """A branch grows from trips that its trunk left over, so past the fork it may follow strays."""
    stations, busiest = np.arange(len(shared)), int(flow.argmax())
    thin = flow < _SPUR * flow[busiest]
    if not thin.any():
        return stations
    kept = np.ones(len(shared), np.bool_)
    for outward in (stations[busiest:], stations[busiest::-1]):
        on_trunk = shared[outward]
        for at in np.flatnonzero(on_trunk[:-1] & ~on_trunk[1:]) + 1:
            if thin[outward[at:]].mean() > 0.7:
                kept[outward[at:]] = False
                break
    return stations[kept] if kept.sum() >= 4 else stations


def _overlaps(corridor: Corridor, routes: list[Candidate]) -> Iterator[_Overlap]:
    """With each of the routes that the corridor touches."""
    for route in routes:
        passage = route.corridor.trace(corridor.line)
        place = passage.place
        outside = np.hypot(place.offset, place.beyond) - passage.width
        touching = outside <= np.where(place.offset < 0, corridor.right, corridor.left)
        if touching.any():
            forward = route.corridor.forward[passage.nearest]
            touching &= np.einsum("sa,sa->s", forward, corridor.forward) >= ALIGNED
            if touching.any():
                yield _Overlap(touching & (outside <= 0), touching, route.flow[passage.nearest])
