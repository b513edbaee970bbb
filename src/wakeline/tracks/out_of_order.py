"""Positions stamped with the wrong time, so that a ship seems to step back along its own path.

A ship that really turns or goes astern reports another course, and loses time doing so.
"""

import math

from wakeline.compiled import Ints, kernel
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE, wrap
from wakeline.store.runs import Rows
from wakeline.tracks.tracklets import OUT_OF_ORDER, Membership

_SLOWEST = 3.0  # knots; a slower ship's course is too noisy to judge by
_SHORTEST_STEP = 30.0  # metres; less may be GPS noise
_SHORTEST_BASELINE = 30.0  # seconds over which positions alone show the way
_STEADY = 20.0  # degrees of change in the reported course
_ASTERN = math.cos(math.radians(150))  # between a step and the one before
_ON_LINE = 0.05  # metres aside for each metre along, where no course is reported
_NO_TIME_TO_CIRCLE = 600.0  # seconds
_PACE = 0.7  # of its speed, which a ship that never turned still makes good
LONGEST_LAG = 3600.0  # seconds within which the ship must be seen ahead again


@kernel
def drop_out_of_order(rows: Rows, tracklet: Membership, points: Ints, offsets: Ints) -> None:
    """Mark them, remove them from `points`, the rows of each track, and close up `offsets`."""
    start = offsets[0]
    for track in range(len(offsets) - 1):
        first, end = offsets[track], offsets[track + 1]
        kept, size = _sweep(rows, tracklet, points, first, start, end), end - start
        while kept - first < size:  # until none is left, so that cleaning twice changes nothing
            kept, size = _sweep(rows, tracklet, points, first, first, kept), kept - first
        start, offsets[track + 1] = end, kept


@kernel
def _sweep(rows: Rows, tracklet: Membership, points: Ints, first: int, i: int, end: int) -> int:
    """Move those of `points[i:end]` that are in order down to `first`; gives their new end."""
    kept = first
    while i < end:
        if kept - first >= 2 and not 0 <= rows[points[i]]["sog"] < _SLOWEST:
            ahead = _ahead_again(rows, points, points[kept - 2], points[kept - 1], i, end)
            if ahead < 0:
                kept -= 1
                tracklet[points[kept]] = OUT_OF_ORDER
            while i < ahead:
                tracklet[points[i]] = OUT_OF_ORDER
                i += 1
        points[kept] = points[i]
        kept, i = kept + 1, i + 1
    return kept


@kernel
def _ahead_again(rows: Rows, points: Ints, before: int, last: int, i: int, end: int) -> int:
    """The first of `points` from `i` on that is in order, or -1 if row `last` came too early."""
    a, b, c = rows[before], rows[last], rows[points[i]]
    east, north = wrap(b["lon"] - a["lon"]), b["lat"] - a["lat"]
    if east * wrap(c["lon"] - b["lon"]) >= 0 and north * (c["lat"] - b["lat"]) >= 0:
        return i
    if not (b["time"] - a["time"] <= LONGEST_LAG and (b["sog"] >= _SLOWEST or not b["sog"] >= 0)):
        return i
    narrowing = math.cos(math.radians(b["lat"]))
    way = complex(east * narrowing, north) * METRES_PER_DEGREE
    step = complex(wrap(c["lon"] - b["lon"]) * narrowing, c["lat"] - b["lat"]) * METRES_PER_DEGREE
    came, went = abs(way), abs(step)
    if min(came, went) < _SHORTEST_STEP or (step * way.conjugate()).real > _ASTERN * came * went:
        return i
    speed = b["sog"] * KNOT if b["sog"] >= 0 else came / (b["time"] - a["time"])
    reported = b["cog"] >= 0 and c["cog"] >= 0
    if not reported and b["time"] - a["time"] < _SHORTEST_BASELINE:
        return i
    course = math.radians(b["cog"])
    if speed < _SLOWEST * KNOT or (
        reported and step.real * math.sin(course) + step.imag * math.cos(course) > 0
    ):
        return i
    for j in range(i, end):
        d = rows[points[j]]
        seconds = d["time"] - b["time"]
        if seconds > LONGEST_LAG or (reported and abs(wrap(d["cog"] - b["cog"])) > _STEADY):
            break
        offset = complex(wrap(d["lon"] - b["lon"]) * narrowing, d["lat"] - b["lat"])
        offset *= way.conjugate() * METRES_PER_DEGREE / came
        made = offset.real
        if not reported and abs(offset.imag) > _ON_LINE * abs(made):
            break
        if made > _SHORTEST_STEP:
            kept_pace = _PACE <= (came + made) / (speed * (d["time"] - a["time"])) <= 1 / _PACE
            if not (kept_pace or (reported and c["time"] - b["time"] <= _NO_TIME_TO_CIRCLE)):
                break
            # Of the two fixes, the one further from where its speed would have put the ship goes.
            early = abs(came - speed * (b["time"] - a["time"]))
            late = abs(came - went - speed * (c["time"] - a["time"]))
            return -1 if early > late and came > went else j
    return i
