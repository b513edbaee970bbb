"""Telling apart the hulls, duplicates and jumps among the fixes sent under one id.

Each fix joins the tracklet that could have reached it. A lone wild fix starts a tracklet that
nothing joins, so it cannot take good fixes with it; a second ship starts one that keeps growing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints, Mask, kernel
from wakeline.geo.sphere import KNOT, distance, within
from wakeline.store.runs import Rows

Membership = NDArray[np.int32]  # for each row its tracklet, or else why it is dropped:
DUPLICATE, JUMP, NO_POSITION, OUT_OF_ORDER = -1, -2, -3, -4

HORIZON = 24 * 3600.0  # seconds before and after a fix in which its tracklet is judged

_OPEN_TRACKLETS = 8
# Allowance for late time stamps and for GPS error.
_SLACK_SECONDS, _SLACK_METRES = 10.0, 50.0
_SPEED_MARGIN = 1.25  # over the reported speed, for craft faster than the limit
_UNREPORTED_MARGIN = 1.5  # over the limit, where no speed is reported
# Of several tracklets in reach the nearest wins, with these handicaps in metres.
_PER_SECOND_SILENT, _IF_NEW = 2.0, 3000.0
_ESTABLISHED = 3  # fixes
_COHERENT_SECONDS = 900.0

# A tracklet other than the largest is a hull if it has this many coherent fixes,
_HULL_FIXES = 10
# or at least a few that make up this share of the vessel's.
_FEW_FIXES, _HULL_SHARE = 3, 0.25

# A runaway GPS: a ship at rest jumps away, and later jumps back to rest in the same place.
_BERTH_METRES = 200.0
_AT_REST_SECONDS, _LONGEST_RUNAWAY_SECONDS = 1200.0, 12 * 3600.0


def find_tracklets(rows: Rows, offsets: Ints, max_speed: float) -> tuple[Membership, Ints]:
    """Each row's tracklet, and each vessel's first. They are numbered by vessel and start.

    Rows of tracklets too small to be a ship are JUMP.
    """
    tracklet, coherent = np.empty(len(rows), np.int32), np.zeros(len(rows), np.bool_)
    firsts, doubtful = np.zeros_like(offsets), np.zeros(len(offsets) - 1, np.bool_)
    work = np.empty((3, _OPEN_TRACKLETS), np.int64)
    _follow(rows, offsets, float(max_speed), tracklet, coherent, firsts, doubtful, work)
    if doubtful.any():
        counts = np.zeros((2, firsts[-1]), np.int64)
        _drop_small(rows, offsets, doubtful, tracklet.copy(), coherent, counts, tracklet)
    return tracklet, firsts


@kernel
def reaches(a: np.void, b: np.void, seconds: float, max_speed: float) -> bool:
    """Whether a ship can get from one row's position to another's in that time."""
    knots = max(max_speed, _SPEED_MARGIN * a["sog"], _SPEED_MARGIN * b["sog"])
    if not (a["sog"] >= 0 or b["sog"] >= 0):
        knots = _UNREPORTED_MARGIN * max_speed
    metres = knots * KNOT * (seconds + _SLACK_SECONDS) + _SLACK_METRES
    return within(a["lon"], a["lat"], b["lon"], b["lat"], metres)


@kernel
def _same(a: np.void, b: np.void) -> bool:
    return bool(a["time"] == b["time"] and a["lon"] == b["lon"] and a["lat"] == b["lat"])


@kernel
def _runaway_end(
    rows: Rows, tracklet: Membership, first: int, i: int, end: int, max_speed: float
) -> int:
    """If a GPS runs away at row `i`, the row at which it is back; otherwise `i`."""
    lon, lat, left = rows[i - 1]["lon"], rows[i - 1]["lat"], rows[i - 1]["time"]
    j = i - 1
    while left - rows[j]["time"] < _AT_REST_SECONDS:
        j -= 1
        if j < first or left - rows[j]["time"] > _LONGEST_RUNAWAY_SECONDS:
            return i
        if tracklet[j] >= 0 and not within(lon, lat, rows[j]["lon"], rows[j]["lat"], _BERTH_METRES):
            return i
    back, jumped = -1, -math.inf
    for j in range(i + 1, end):
        fix, now = rows[j], rows[j]["time"]
        if now - left > _LONGEST_RUNAWAY_SECONDS:
            break
        home = within(lon, lat, fix["lon"], fix["lat"], _BERTH_METRES)
        if back < 0:
            if not reaches(rows[j - 1], fix, now - rows[j - 1]["time"], max_speed):
                jumped = now
            if home and now - jumped > _AT_REST_SECONDS:
                break  # it sailed home, so it may really have been away
            back = j if home else -1
        elif not home:
            break  # two ships are taking turns
        elif now - rows[back]["time"] >= _AT_REST_SECONDS:
            return back
    return i


@kernel
def _follow(
    rows: Rows,
    offsets: Ints,
    max_speed: float,
    tracklet: Membership,
    coherent: Mask,
    firsts: Ints,
    doubtful: Mask,
    work: Ints,
) -> None:
    """Fill `tracklet` and `firsts`, and mark the vessels that need `_drop_small` as `doubtful`.

    `coherent` fixes lie close after the one before. `work` has room for the open tracklets: a row
    each for their last fix, the one before, and their size.
    """
    last, before, size = work[0], work[1], work[2]
    tracklets = 0
    for vessel in range(len(offsets) - 1):
        first, end = offsets[vessel], offsets[vessel + 1]
        opened, latest, resume = 0, -1, first
        for i in range(first, end):
            fix, now = rows[i], rows[i]["time"]
            if i > first and _same(fix, rows[i - 1]):
                tracklet[i] = DUPLICATE
                continue
            if i < resume:
                tracklet[i] = JUMP
                continue
            best, lowest, jumped = -1, math.inf, False
            for s in range(opened):
                end_of = rows[last[s]]
                seconds = now - end_of["time"]
                if rows[last[latest]]["time"] - end_of["time"] > HORIZON:
                    continue
                # Equal stamps may be whole minutes that lost their seconds.
                if reaches(end_of, fix, seconds if seconds else 60.0, max_speed):
                    cost = _PER_SECOND_SILENT * seconds + _IF_NEW * (size[s] < _ESTABLISHED)
                    if opened > 1:
                        cost += distance(end_of["lon"], end_of["lat"], fix["lon"], fix["lat"])
                    if cost < lowest:
                        best, lowest = s, cost
                elif s == latest:
                    jumped = True
            if jumped:
                resume = _runaway_end(rows, tracklet, first, i, end, max_speed)
                if resume > i:
                    tracklet[i] = JUMP
                    continue
            if best < 0:
                following = i + 1
                while following < end and _same(rows[following], fix):
                    following += 1
                # After a silence anywhere is in reach, so a tracklet may have taken a wild fix.
                for s in range(opened if following < end else 0):
                    sound, suspect, after = rows[max(before[s], 0)], rows[last[s]], rows[following]
                    if (
                        before[s] >= 0
                        and after["time"] - suspect["time"] <= HORIZON
                        and reaches(sound, fix, now - sound["time"], max_speed)
                        and reaches(fix, after, after["time"] - now, max_speed)
                        and not reaches(suspect, after, after["time"] - suspect["time"], max_speed)
                    ):
                        tracklet[last[s]] = JUMP
                        best, last[s] = s, before[s]
                        break
            if best < 0:
                best = min(opened, _OPEN_TRACKLETS - 1)
                if opened == _OPEN_TRACKLETS:
                    lowest = math.inf
                    for s in range(opened):  # the least promising gives way
                        promise = rows[last[s]]["time"] + HORIZON * (size[s] >= _ESTABLISHED)
                        if promise < lowest:
                            best, lowest = s, promise
                opened = min(opened + 1, _OPEN_TRACKLETS)
                tracklet[i] = tracklets
                last[best], before[best], size[best] = i, -1, 1
                tracklets += 1
            elif math.floor(now) == math.floor(rows[last[best]]["time"]):
                tracklet[i] = DUPLICATE
            else:
                previous = last[best]
                tracklet[i] = tracklet[previous]
                soon = now - rows[previous]["time"] <= _COHERENT_SECONDS
                coherent[i] = soon or reaches(rows[previous], fix, _COHERENT_SECONDS, max_speed)
                last[best], before[best] = i, previous
                size[best] += 1
            latest = best
            if opened > 1 or (fix["lon"] == 0 and fix["lat"] == 0):
                doubtful[vessel] = True
        firsts[vessel + 1] = tracklets


@kernel
def _drop_small(
    rows: Rows,
    offsets: Ints,
    doubtful: Mask,
    found: Membership,
    coherent: Mask,
    counts: Ints,
    tracklet: Membership,
) -> None:
    """Judge each row's tracklet by its fixes within HORIZON, which `counts` has room for."""
    size, support = counts[0], counts[1]
    for vessel in range(len(offsets) - 1):
        if not doubtful[vessel]:
            continue
        low = high = offsets[vessel]
        end, total = offsets[vessel + 1], 0
        for i in range(offsets[vessel], end):
            while True:
                if high < end and rows[high]["time"] - rows[i]["time"] <= HORIZON:
                    j, change, high = high, 1, high + 1
                elif rows[i]["time"] - rows[low]["time"] > HORIZON:
                    j, change, low = low, -1, low + 1
                else:
                    break
                # Receivers without a fix send (0, 0). Only a ship that sails through it is there.
                if found[j] >= 0 and (rows[j]["lon"] != 0 or rows[j]["lat"] != 0):
                    size[found[j]] += change
                    support[found[j]] += change * coherent[j]
                    total += change * coherent[j]
            own = found[i]
            if own < 0:
                continue
            fixes = support[own] + 1  # with the first, which follows none
            if fixes >= _HULL_FIXES or fixes >= max(_FEW_FIXES, _HULL_SHARE * (total + 2)):
                continue
            for j in range(low, high):
                other = found[j]
                if size[own] == 0 or (other >= 0 and size[other] + (other < own) > size[own]):
                    nowhere = rows[i]["lon"] == 0 and rows[i]["lat"] == 0
                    tracklet[i] = NO_POSITION if nowhere else JUMP
                    break
