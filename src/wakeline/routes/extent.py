"""The box around data that came without an area, gathered part by part."""

import numpy as np

from wakeline.compiled import Floats
from wakeline.geo.area import Area

_PER_DEGREE = 20
_COLUMNS = 360 * _PER_DEGREE  # meridians take the first numbers, parallels those after


def covered_cells(lon: Floats, lat: Floats) -> set[int]:
    """The strips of longitude and of latitude that hold a point. Unions of these sets add up."""
    columns = ((lon + 180) * _PER_DEGREE).astype(np.int64) % _COLUMNS
    rows = ((lat + 90) * _PER_DEGREE).astype(np.int64) + _COLUMNS
    return {int(cell) for cells in (columns, rows) for cell in np.flatnonzero(np.bincount(cells))}


def enclosing(cells: set[int]) -> Area:
    """The narrowest box around the cells, a strip to spare; across the antimeridian if shorter."""
    ordered = np.array(sorted(cells))
    columns, rows = ordered[ordered < _COLUMNS], ordered[ordered >= _COLUMNS] - _COLUMNS
    gaps = np.diff(columns, append=columns[0] + _COLUMNS)
    last = int(gaps.argmax())
    west, east = columns[(last + 1) % len(columns)] - 1, columns[last] + 2
    if gaps[last] <= 3:
        west, east = 0, _COLUMNS
    edges = np.array([west, rows[0] - 1, east, rows[-1] + 2]) / _PER_DEGREE - (180, 90, 180, 90)
    edges[1::2] = edges[1::2].clip(-90, 90)
    return Area.from_bbox(edges.round(2).tolist())
