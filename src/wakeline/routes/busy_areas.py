"""The busy waterways in traffic that spans many."""

from collections import Counter

import numpy as np

from wakeline.geo.area import Area
from wakeline.geo.cells import distinct
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.segmentation import UNDER_WAY

_PER_DEGREE = 10
_COLUMNS = 360 * _PER_DEGREE
_REACH = 10  # cells from an area's busiest one
_FEWEST_VESSELS = 5
_OUTSKIRTS = 0.08  # of the busiest cell's vessels
_ONE_WATERWAY = 0.4  # of the traffic in the busiest area
_MOST_AREAS = 12


def busy_areas(counts: Counter[int]) -> list[Area]:
    """Boxes around the most sailed waters, busiest first; none if the traffic is one waterway's.

    `counts` is the sum of `vessels_by_cell` over the parts.
    """
    cells = np.array(sorted(counts), np.int64)
    vessels = np.array([counts[cell] for cell in cells.tolist()], np.int64)
    row, column = np.divmod(cells, _COLUMNS)
    total, areas = vessels.sum(), list[Area]()
    while len(areas) < _MOST_AREAS and vessels.max(initial=0) >= _FEWEST_VESSELS:
        peak = vessels.argmax()
        x = (column - column[peak] + _COLUMNS // 2) % _COLUMNS - _COLUMNS // 2 + column[peak]
        near = np.maximum(abs(x - x[peak]), abs(row - row[peak])) <= _REACH
        if not areas and vessels[near].sum() >= _ONE_WATERWAY * total:
            return []
        busy = near & (vessels >= _OUTSKIRTS * vessels[peak])
        box = np.array(
            [x[busy].min() - 1, row[busy].min() - 1, x[busy].max() + 2, row[busy].max() + 2]
        )
        vessels[(x >= box[0]) & (row >= box[1]) & (x < box[2]) & (row < box[3])] = 0
        degrees = box / _PER_DEGREE - (180, 90, 180, 90)
        degrees[1::2] = degrees[1::2].clip(-90, 90)
        areas.append(Area.from_bbox(degrees.round(1).tolist()))
    return areas


def vessels_by_cell(fleet: Fleet) -> Counter[int]:
    """How many ships were under way in each tenth of a degree."""
    tracks = fleet.tracks
    moving = np.flatnonzero(tracks.sog >= UNDER_WAY)
    column = ((tracks.lon[moving] + 180) * _PER_DEGREE).astype(np.int64) % _COLUMNS
    row = ((tracks.lat[moving] + 90) * _PER_DEGREE).astype(np.int64)
    visits = distinct((row * _COLUMNS + column) << 32 | tracks.track_of_point[moving])
    return Counter((visits >> 32).tolist())
