"""Natural cubic splines through many lines at once, so that predicting needs no SciPy."""

from itertools import pairwise

import numpy as np

from wakeline.compiled import Floats, Ints, kernel


def natural_splines(points: Floats, offsets: Ints, count: int) -> Floats:
    """(lines, count, 2): evenly spaced points on the spline through each line of `points`.

    Line `i` is `points[offsets[i]:offsets[i + 1]]`. Its parameter is the distance along it.
    """
    sampled = np.empty((len(offsets) - 1, count, 2))
    for row, (first, end) in zip(sampled, pairwise(offsets), strict=True):
        line = points[first:end]
        along = np.cumsum(np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=1))
        knots, distinct = np.unique(along, return_index=True)
        row[:] = line[0] if len(knots) == 1 else _sample(knots, line[distinct], count)
    return sampled


def _sample(knots: Floats, values: Floats, count: int) -> Floats:
    steps = np.diff(knots)
    curvature = np.zeros_like(values)  # second derivatives, which stay zero at both ends
    curvature[1:-1] = 6 * np.diff(np.diff(values, axis=0) / steps[:, None], axis=0)
    _solve_tridiagonal(steps, curvature, np.zeros(len(knots)))

    wanted = np.linspace(0, knots[-1], count)
    span = np.minimum(np.searchsorted(knots, wanted, side="right") - 1, len(steps) - 1)
    after = ((wanted - knots[span]) / steps[span])[:, None]
    before = 1 - after
    bend = (before**3 - before) * curvature[span] + (after**3 - after) * curvature[span + 1]
    return before * values[span] + after * values[span + 1] + bend * steps[span, None] ** 2 / 6


@kernel
def _solve_tridiagonal(steps: Floats, sides: Floats, ratios: Floats) -> None:
    """Thomas's algorithm: turns the right-hand `sides` of the inner knots into the solution."""
    for i in range(1, len(steps)):
        pivot = 2 * (steps[i - 1] + steps[i]) - steps[i - 1] * ratios[i - 1]
        ratios[i] = steps[i] / pivot
        for axis in range(2):
            sides[i, axis] = (sides[i, axis] - steps[i - 1] * sides[i - 1, axis]) / pivot
    for i in range(len(steps) - 1, 0, -1):
        for axis in range(2):
            sides[i, axis] -= ratios[i] * sides[i + 1, axis]
