"""Things that belong together: by their links, or by crowding in one place."""

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geo.cells import Cells, find


def linked_groups(count: int, one: Ints, other: Ints) -> Ints:
    """For each of `count` things, the lowest that the links from `one` to `other` join it to."""
    lowest = np.arange(count)
    while (apart := lowest[one] != lowest[other]).any():
        one, other = lowest[one[apart]], lowest[other[apart]]
        np.minimum.at(lowest, np.maximum(one, other), np.minimum(one, other))
        while (lowest != (lower := lowest[lowest])).any():
            lowest = lower
    return lowest


def density_peaks(lon: Floats, lat: Floats, grid: Cells) -> Ints:
    """For each point, the one that stands for its cluster.

    Each cell leads to the fullest of those around it, and so on uphill. Unlike linking all
    neighbours, this does not make one place of a whole river.
    """
    cells, first, row, count = np.unique(
        grid.of(lon, lat), return_index=True, return_inverse=True, return_counts=True
    )
    beside = find(cells, grid.around(*grid.centre(cells)))
    fullest = np.append(count * len(cells) + np.arange(len(cells)), -1)[beside].argmax(axis=1)
    uphill = beside[np.arange(len(cells)), fullest]
    while (uphill != (higher := uphill[uphill])).any():
        uphill = higher
    return np.asarray(first[uphill][row])
