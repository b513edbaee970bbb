"""Telling apart the hulls, duplicates and jumps among the fixes sent under one id.

Each fix joins the strand that could have reached it. A lone wild fix starts a strand that nothing
joins, so it cannot take good fixes with it; a second ship starts one that keeps growing.
"""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.geo.sphere import KNOT, distance, within

DUPLICATE, JUMP = -1, -2

_OPEN_STRANDS = 8
# Allowance for late time stamps and for GPS error.
_SLACK_SECONDS, _SLACK_METRES = 10.0, 50.0
_SPEED_MARGIN = 1.25  # over the reported speed, for craft faster than the limit
_UNREPORTED_MARGIN = 1.5  # over the limit, where no speed is reported
# Of several strands in reach the nearest wins, with these handicaps in metres.
_PER_SECOND_SILENT, _IF_NEW = 2.0, 3000.0
_ESTABLISHED = 3
_COHERENT_SECONDS = 900.0


@kernel
def reaches(fixes: Floats, a: int, b: int, seconds: float, max_speed: float) -> bool:
    """`fixes` has a row for each of time, longitude, latitude and speed."""
    knots = max(max_speed, _SPEED_MARGIN * fixes[3, a], _SPEED_MARGIN * fixes[3, b])
    if not (fixes[3, a] >= 0 or fixes[3, b] >= 0):
        knots = _UNREPORTED_MARGIN * max_speed
    metres = knots * KNOT * (seconds + _SLACK_SECONDS) + _SLACK_METRES
    return within(fixes[1, a], fixes[2, a], fixes[1, b], fixes[2, b], metres)


@kernel
def _same(fixes: Floats, a: int, b: int) -> bool:
    return fixes[0, a] == fixes[0, b] and fixes[1, a] == fixes[1, b] and fixes[2, a] == fixes[2, b]


@kernel
def _follow(
    fixes: Floats, offsets: Ints, max_speed: float, strand: Ints, support: Ints, work: Ints
) -> int:
    """Label each fix with its strand, DUPLICATE or JUMP, and return the number of strands.

    `support` counts each strand's fixes that lie close after the one before. `work` has room for
    the open strands: a row each for their last fix, the one before, and their size.
    """
    time, last, before, size = fixes[0], work[0], work[1], work[2]
    strands = 0
    for vessel in range(len(offsets) - 1):
        end, opened = offsets[vessel + 1], 0
        for i in range(offsets[vessel], end):
            if i > offsets[vessel] and _same(fixes, i, i - 1):
                strand[i] = DUPLICATE
                continue
            following = i + 1
            while following < end and _same(fixes, following, i):
                following += 1
            best, lowest = -1, math.inf
            for s in range(opened):
                seconds = time[i] - time[last[s]]
                # Equal stamps may be whole minutes that lost their seconds.
                if reaches(fixes, last[s], i, seconds if seconds else 60.0, max_speed):
                    cost = _PER_SECOND_SILENT * seconds + _IF_NEW * (size[s] < _ESTABLISHED)
                    if opened > 1:
                        cost += distance(
                            fixes[1, last[s]], fixes[2, last[s]], fixes[1, i], fixes[2, i]
                        )
                    if cost < lowest:
                        best, lowest = s, cost
            if best < 0 and following < end:
                # After a silence anywhere is in reach, so a strand may have taken a wild fix.
                for s in range(opened):
                    if (
                        before[s] >= 0
                        and reaches(fixes, before[s], i, time[i] - time[before[s]], max_speed)
                        and reaches(fixes, i, following, time[following] - time[i], max_speed)
                        and not reaches(
                            fixes, last[s], following, time[following] - time[last[s]], max_speed
                        )
                    ):
                        strand[last[s]] = JUMP
                        best, last[s] = s, before[s]
                        break
            if best < 0:
                best = min(opened, _OPEN_STRANDS - 1)
                if opened == _OPEN_STRANDS:
                    for s in range(opened):  # the least promising gives way
                        weak, weakest = size[s] < _ESTABLISHED, size[best] < _ESTABLISHED
                        if weak > weakest or (weak == weakest and last[s] < last[best]):
                            best = s
                opened = min(opened + 1, _OPEN_STRANDS)
                strand[i], support[strands] = strands, 1
                last[best], before[best], size[best] = i, -1, 1
                strands += 1
            elif math.floor(time[i]) == math.floor(time[last[best]]):
                strand[i] = DUPLICATE
            else:
                previous = last[best]
                strand[i] = strand[previous]
                soon = time[i] - time[previous] <= _COHERENT_SECONDS
                support[strand[i]] += soon or reaches(
                    fixes, previous, i, _COHERENT_SECONDS, max_speed
                )
                last[best], before[best] = i, previous
                size[best] += 1
    return strands


def find_strands(fixes: Floats, offsets: Ints, max_speed: float) -> tuple[Ints, Ints]:
    """Each fix's strand, and each strand's support. Strands are numbered by vessel and start."""
    strand, support = (np.empty(fixes.shape[1], np.int64) for _ in range(2))
    work = np.empty((3, _OPEN_STRANDS), np.int64)
    return strand, support[: _follow(fixes, offsets, float(max_speed), strand, support, work)]
