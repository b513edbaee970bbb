"""Growth stops where traffic thins, so a river comes in overlapping lengths. They become one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wakeline.routes.corridor import Corridor
from wakeline.routes.growth import FEWEST_STATIONS, Candidate
from wakeline.routes.sections import median
from wakeline.routes.shared_water import Boxed, shared_water
from wakeline.tracks.segmentation import SHORTEST_TRIP

_LOOSE_END, _LOOSE_END_M = 0.25, 5000.0  # that may turn aside: of the way on, and at most
_TOGETHER = 0.8  # of the stations from where two routes meet to where they part
_CARRIES_ON = 0.25  # the lesser traffic, of the greater


class _Join(NamedTuple):
    flow: float
    one: int
    other: int
    leaves: int  # the one's station
    enters: int  # the other's


def joined(routes: list[Candidate]) -> list[Candidate]:
    """Where one ends and another carries on from within it. An end that turns aside stays apart."""
    onward: dict[int, _Join] = {}
    entered: dict[int, int] = {}
    first_of = np.arange(len(routes))  # of each one's chain
    for join in sorted(_joins(routes), reverse=True):
        free = join.one not in onward and join.other not in entered
        in_order = entered.get(join.one, -1) + 1 < join.leaves and (
            join.other not in onward or join.enters + 1 < onward[join.other].leaves
        )
        if free and in_order and first_of[join.one] != join.other:
            onward[join.one], entered[join.other] = join, join.enters
            first_of[first_of == join.other] = first_of[join.one]
    chains = []
    for row in np.unique(first_of).tolist():
        chain = routes[row]
        while row in onward:
            _, _, row, leaves, enters = join = onward[row]
            one, other = routes[join.one], routes[row]
            kept = len(chain.flow) - (len(one.flow) - 1 - leaves)
            chain = _lengthened(chain.take(np.arange(kept)), other, enters)
            loose = one.take(np.arange(leaves, len(one.flow))), other.take(np.arange(enters + 1))
            chains += [each for each in loose if _is_route(each)]
        chains.append(chain)
    return chains


def _is_route(part: Candidate) -> bool:
    return len(part.flow) >= FEWEST_STATIONS and part.corridor.length >= 2 * SHORTEST_TRIP


def _joins(routes: list[Candidate]) -> Iterator[_Join]:
    boxed = Boxed(routes)
    low, high = boxed.boxes[:, 0] - _LOOSE_END_M, boxed.boxes[:, 1] + _LOOSE_END_M
    ends = np.array([each.corridor.line[-1] for each in routes]).reshape(-1, 3)
    for other, route in enumerate(routes):
        start, along = route.corridor.line[0], route.corridor.along
        close = (
            (ends >= low[other]) & (ends <= high[other]) & (start >= low) & (start <= high)
        ).all(1)
        for one in (row for row in boxed.near(route) if close[row] and row != other):
            beside, nearest, _ = shared_water(route, routes[one])
            if not beside.any():
                continue
            meets, parts = beside.nonzero()[0][[0, -1]]
            theirs = routes[one].corridor.along
            # The last station that is level with the other, and not just past its end.
            parts = min(parts, meets + int(np.argmax(nearest[meets:] >= nearest[parts])))
            tail, way_on = theirs[-1] - theirs[nearest[parts]], along[-1] - along[parts]
            head, way_here = along[meets], theirs[nearest[meets]]
            flows = sorted(
                [median(routes[one].flow[: nearest[parts] + 1]), median(route.flow[parts:])]
            )
            if (
                tail <= min(_LOOSE_END * way_on, _LOOSE_END_M)
                and head <= min(_LOOSE_END * way_here, _LOOSE_END_M)
                and beside[meets : parts + 1].mean() >= _TOGETHER
                and len(along) - parts > FEWEST_STATIONS
                and flows[0] >= _CARRIES_ON * flows[1]
            ):
                yield _Join(flows[0], one, other, int(nearest[parts]), int(parts))


def _lengthened(route: Candidate, other: Candidate, station: int) -> Candidate:
    """By the other's stations after that one, eased over from this one's end."""
    own, more = route.corridor, other.corridor.take(np.arange(station + 1, len(other.flow)))
    aside = own.line[-1] - other.corridor.line[station]
    easing = min(5 * float(np.linalg.norm(aside)) + 1, more.length)
    line = more.line + np.outer(np.maximum(1 - more.along / easing, 0), aside)
    left, right = np.append(own.left, more.left), np.append(own.right, more.right)
    corridor = Corridor(np.concatenate([own.line, line]), left, right)
    flow = np.append(route.flow, other.flow[station + 1 :])
    return replace(route, corridor=corridor, search=corridor, flow=flow)
