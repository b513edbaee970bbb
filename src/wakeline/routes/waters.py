"""Waters that no path joins, whose routes can be sought side by side."""

import numpy as np

from wakeline.compiled import Ints
from wakeline.geo.cells import Cells, distinct, find
from wakeline.geo.groups import linked_groups
from wakeline.tracks.paths import Paths
from wakeline.tracks.resample import to_lon_lat

_CELLS = Cells(8000.0)  # paths in the same or neighbouring cells are in the same waters
_MOST_WATERS = 8  # the smallest are searched as one, as each search has a fixed cost


def separate_waters(paths: Paths) -> list[Ints]:
    """The rows of each one's paths. Those with the most points come first."""
    if not len(paths):
        return []
    cell = _CELLS.of(*to_lon_lat(paths.points))
    cells = distinct(cell)
    row, neighbours = find(cells, cell), find(cells, _CELLS.around(*_CELLS.centre(cells)))
    start = row[paths.offsets[:-1]]
    beside, column = np.nonzero(neighbours >= 0)
    one = np.append(row, beside)
    other = np.append(start.repeat(paths.sizes), neighbours[beside, column])
    water = linked_groups(len(cells), one, other)[start]
    rank = np.argsort(np.argsort(-np.bincount(water, paths.sizes), kind="stable"))
    water = np.minimum(rank[water], _MOST_WATERS - 1)
    waters = (np.flatnonzero(water == each) for each in distinct(water))
    return sorted(waters, key=lambda rows: -paths.sizes[rows].sum())
