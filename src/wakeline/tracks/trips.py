"""The trips that routes are learned from and assigned to."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from wakeline.ais.tally import Step
from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.cut import TRIPS
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.paths import Paths

# The paper's twenty points would lose every ferry that crosses in under twenty minutes.
CROSSINGS = replace(TRIPS, min_points=4)
SHORTEST_TRIP = 500.0  # metres across; less is shifting berth or swinging at anchor
_RETRACED = 1000.0  # metres sailed back over the same water that end even a long crossing


def cut_trips(fleet: Fleet) -> Tracks:
    """Cut at stops and gaps, and again wherever a ship turns back."""
    trips = split_at_turnarounds(fleet.cut(CROSSINGS))
    kept = trips.take(2 * Paths.of(trips).radius >= SHORTEST_TRIP)
    lost = len(trips.time) - len(kept.time)
    fleet.steps[CROSSINGS.name] += Step(-lost, +Counter({"in too short a piece": lost}))
    return kept


def split_at_turnarounds(trips: Tracks) -> Tracks:
    """Cut a shuttle into crossings, even if no fix caught it stopped.

    A crossing ends at its farthest point from its start, once the ship has come halfway back or
    has retraced a kilometre. That point starts the next crossing.
    """
    starts = np.zeros(len(trips.time), np.bool_)
    _mark_starts(Paths.of(trips).points, trips.offsets, starts)
    first = np.flatnonzero(starts)
    offsets = offsets_of(np.diff(first, append=len(starts)))
    return replace(trips, offsets=offsets, vessel=trips.vessel[trips.track_of_point[first]])


@kernel
def _apart(points: Floats, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return math.sqrt(x * x + y * y + z * z)


@kernel
def _mark_starts(points: Floats, offsets: Ints, starts: Mask) -> None:
    for trip in range(len(offsets) - 1):
        start = apex = earlier = i = offsets[trip]
        starts[start] = True
        farthest = 0.0
        while i + 1 < offsets[trip + 1]:
            i += 1
            out = _apart(points, start, i)
            if out >= farthest:
                farthest, apex, earlier = out, i, i
                continue
            back = _apart(points, apex, i)
            while earlier > start and _apart(points, earlier, apex) < back:
                earlier -= 1
            retraced = back > _RETRACED and _apart(points, earlier, i) < back / 3
            if farthest >= SHORTEST_TRIP and (out < farthest / 2 or retraced):
                start = earlier = i = apex
                starts[start] = True
                farthest = 0.0
