"""One route for each stretch of water and direction.

The search starts again from the trips that each route leaves over. So a river gets strands along
its banks, and every branch brings a copy of its trunk.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.routes.corridor import Corridor
from wakeline.routes.growth import FEWEST_STATIONS, Candidate
from wakeline.routes.sections import median, smoothed
from wakeline.routes.shared_water import BESIDE_M, Boxed, Shared, shared_water
from wakeline.tracks.paths import norm
from wakeline.tracks.segmentation import SHORTEST_TRIP

_MOSTLY = 0.5  # of its length; a route that shares more repeats the others
_LONG_BRANCH = 1 / 3  # of its length; with so much water of its own, it keeps some of its trunk
_SLENDER = 3.0  # its own water is this many times longer than wide, or it has none
_WITHIN = 0.85  # of its length; so much along another route is all of it
# Two routes are one line if their ends, and all between, lie within these shares of their length.
_SAME_END, _SAME_END_M, _SAME_WAY, _SAME_WAY_M = 0.08, 400.0, 0.2, 1200.0
_MOST_WIDENING_M = 600.0


def without_repeats(routes: list[Candidate], ferries: list[Candidate]) -> list[Candidate]:
    """The busier of two keeps their common water, and takes in the other's traffic.

    Ferry lines come first, and are never shortened.
    """
    kept, through = Boxed(), Boxed(routes)
    for ferry in sorted(ferries, key=lambda each: -each.usual_flow):
        sharing = _sharing(ferry, kept)
        if _merged(ferry, sharing, kept) or _is_errand(ferry, sharing, kept):
            continue
        if not _is_errand(ferry, _sharing(ferry, through), through):
            kept.add(ferry)
    lines = len(kept.routes)
    for route in sorted(routes, key=lambda each: -_lengths(each) @ each.flow):
        if _merged(route, sharing := _sharing(route, kept), kept):
            continue
        shared = np.any([route.flow < 0, *(each.beside for each in sharing.values())], axis=0)
        swallows = any(
            _holds(each, kept.routes[row]) for row, each in sharing.items() if row >= lines
        )
        if _share(route, shared) <= _MOSTLY and not swallows:
            kept.add(route)
        elif own := list(_own_water(route, shared, keep_trunk=not swallows)):
            for stations in own:
                kept.add(route.take(stations))
        else:
            row = max(sharing, key=lambda row: _share(route, sharing[row].beside))
            kept.routes[row] = _widened(kept.routes[row], route, sharing[row])
    return kept.routes


def _sharing(route: Candidate, others: Boxed) -> dict[int, Shared]:
    return {row: shared_water(route, others.routes[row]) for row in others.near(route)}


def _merged(route: Candidate, sharing: dict[int, Shared], kept: Boxed) -> bool:
    """Into a route with the same ends, if there is one."""
    own = route.corridor
    reach = min(max(_SAME_END * own.length, _SAME_END_M), own.length / 3, _SAME_WAY_M)
    for row, shared in sharing.items():
        twin = kept.routes[row]
        if norm(own.line[[0, -1]] - twin.corridor.line[[0, -1]]).max() > reach:
            continue
        if np.abs(shared.offset).max() <= min(max(_SAME_WAY * own.length, reach), _SAME_WAY_M):
            kept.routes[row] = _widened(twin, route, shared._replace(beside=route.flow >= 0))
            return True
    return False


def _is_errand(ferry: Candidate, sharing: dict[int, Shared], others: Boxed) -> bool:
    """Whether it lies along a busier route, as a tug's runs do along a river."""
    return any(
        _share(ferry, beside) >= _WITHIN
        and median(others.routes[row].flow[station]) >= ferry.usual_flow
        for row, (beside, station, _) in sharing.items()
    )


def _holds(shared: Shared, other: Candidate) -> bool:
    """Whether nearly all of the other lies beside this one, however much longer this one is."""
    along = other.corridor.along[shared.station]
    beside = np.diff(along) @ (shared.beside[1:] & shared.beside[:-1])
    return bool(beside >= _WITHIN * other.corridor.length)


def _widened(route: Candidate, other: Candidate, shared: Shared) -> Candidate:
    """To hold the other's traffic, where that is beside it."""
    (rows,) = shared.beside.nonzero()
    rows = rows[np.argsort(shared.station[rows], kind="stable")]
    own, theirs = route.corridor, other.corridor
    left, right, flow = (
        np.interp(np.arange(len(route.flow)), shared.station[rows], values[rows], 0, 0)
        for values in (theirs.left - shared.offset, theirs.right + shared.offset, other.flow)
    )
    left, right = (
        side + smoothed((wanted - side).clip(0, _MOST_WIDENING_M), 4)
        for side, wanted in ((own.left, left), (own.right, right))
    )
    return replace(route, corridor=Corridor(own.line, left, right), flow=route.flow + flow)


def _lengths(route: Candidate) -> Floats:
    """Metres of line that each station stands for."""
    along = route.corridor.along
    return np.append(along[1:], along[-1]) / 2 - np.append(0, along[:-1]) / 2


def _share(route: Candidate, stations: Mask) -> float:
    return float(_lengths(route) @ stations / route.corridor.length)


def _own_water(route: Candidate, shared: Mask, *, keep_trunk: bool) -> Iterator[Ints]:
    """The stations of each stretch that is its alone, from and to the junctions."""
    corridor = route.corridor
    along, width = corridor.along, corridor.left + corridor.right
    for first, end in np.flatnonzero(np.diff(shared, prepend=True, append=True)).reshape(-1, 2):
        own, junction = along[end - 1] - along[first], median(width[first:end]) + BESIDE_M
        if own < max(_SLENDER * junction, 2 * SHORTEST_TRIP):
            continue
        # Enough of the trunk tells the branch's trips from those that stay on it.
        trunk = 0.9 * own / (2 if first > 0 and end < len(shared) else 1)
        more = trunk if keep_trunk and own >= _LONG_BRANCH * corridor.length else junction
        (stations,) = ((along >= along[first] - more) & (along <= along[end - 1] + more)).nonzero()
        if len(stations) >= FEWEST_STATIONS:
            yield stations
