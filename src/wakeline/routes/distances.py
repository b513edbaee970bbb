"""Distances in metres between lines of shape (points, 3), as `tracks.resample` makes them."""

import math
from typing import Literal, get_args

import numpy as np

from wakeline.compiled import Floats, kernel
from wakeline.errors import WakelineError
from wakeline.tracks.resample import Polylines

Metric = Literal["directed", "mdf", "dtw", "hausdorff"]


def pairwise(
    lines: Polylines, others: Polylines | None = None, metric: Metric = "directed"
) -> Floats:
    """The distance from each of `lines` to each of `others` (by default, to each other).

    - `directed`: the mean distance between points of the same rank. Cost: points.
    - `mdf`: the smaller of that and the same with one line reversed, so blind to direction.
    - `dtw`: the cheapest monotone matching's total distance, divided by the number of points so
      that it is never more than `directed`. Cost: points squared.
    - `hausdorff`: the farthest that a point of either line lies from the other's points.
    """
    if metric not in get_args(Metric):
        raise WakelineError(
            f"Unknown distance {metric!r}: choose from {', '.join(get_args(Metric))}."
        )
    lines = np.ascontiguousarray(lines)
    others = lines if others is None else np.ascontiguousarray(others)
    if lines.shape[1:] != others.shape[1:]:
        raise WakelineError("Resample both sets of lines to the same number of points first.")
    result = np.empty((len(lines), len(others)))
    if metric == "dtw":
        _all_warped(lines, others, result)
    elif metric == "hausdorff":
        _all_hausdorff(lines, others, result)
    else:
        _all_pointwise(lines, others, metric == "mdf", result)
    return result


@kernel
def _apart(a: Polylines, i: int, p: int, b: Polylines, j: int, q: int) -> float:
    x, y, z = a[i, p, 0] - b[j, q, 0], a[i, p, 1] - b[j, q, 1], a[i, p, 2] - b[j, q, 2]
    return math.sqrt(x * x + y * y + z * z)


@kernel
def pointwise(a: Polylines, i: int, b: Polylines, j: int, flipped: bool, limit: float) -> float:
    """The mean distance of `a[i]` to `b[j]`, or infinity as soon as it must exceed `limit`."""
    points = a.shape[1]
    total = 0.0
    for p in range(points):
        q = points - 1 - p if flipped else p
        x, y, z = a[i, q, 0] - b[j, p, 0], a[i, q, 1] - b[j, p, 1], a[i, q, 2] - b[j, p, 2]
        total += math.sqrt(x * x + y * y + z * z)
        if total > limit * points:
            return math.inf
    return total / points


@kernel
def _all_pointwise(a: Polylines, b: Polylines, flip: bool, result: Floats) -> None:
    for i in range(len(a)):
        for j in range(len(b)):
            direct = pointwise(a, i, b, j, False, math.inf)
            result[i, j] = min(direct, pointwise(a, i, b, j, flip, direct)) if flip else direct


@kernel
def _all_warped(a: Polylines, b: Polylines, result: Floats) -> None:
    points = a.shape[1]
    cost = np.full((points + 1, points + 1), math.inf)
    cost[0, 0] = 0.0
    for i in range(len(a)):
        for j in range(len(b)):
            for p in range(points):
                for q in range(points):
                    before = min(cost[p, q], cost[p, q + 1], cost[p + 1, q])
                    cost[p + 1, q + 1] = before + _apart(a, i, p, b, j, q)
            result[i, j] = cost[points, points] / points


@kernel
def _all_hausdorff(a: Polylines, b: Polylines, result: Floats) -> None:
    points = a.shape[1]
    for i in range(len(a)):
        for j in range(len(b)):
            farthest = 0.0
            for p in range(points):
                from_a = from_b = math.inf
                for q in range(points):
                    from_a = min(from_a, _apart(a, i, p, b, j, q))
                    from_b = min(from_b, _apart(a, i, q, b, j, p))
                farthest = max(farthest, from_a, from_b)
            result[i, j] = farthest
