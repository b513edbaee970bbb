"""The shores of the sea and of lakes, to a few hundred metres.

Most rivers, canals and docks count as land, and so do not expect a ship to be on water.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.angles import wrapped
from wakeline.geo.area import Area
from wakeline.geo.shapes import Geometries
from wakeline.geo.sphere import METRES_PER_DEGREE

COASTLINE_FILE = Path(__file__).parents[1] / "data" / "coastline.parquet"
STEPS = 2000  # of a coordinate, across a tile of one degree
FURTHEST_SHORE_M = 100_000.0
_BLOCK = 32  # points, which are passed over together if their box is far

_Steps = NDArray[np.int16]


class _Rings(NamedTuple):
    """Closed outlines of the land in each tile. Tiles run west to east, then south to north."""

    offsets: Ints  # where each tile's points start
    x: _Steps  # from the tile's south-west corner
    y: _Steps
    first: Mask  # the point starts a ring
    bounds: _Steps  # (4, blocks): the lowest and highest x and y of the lines that end in each


def shore_distance(lon: Floats, lat: Floats, furthest: float = FURTHEST_SHORE_M) -> Floats:
    """Metres to the nearest shore: negative on land, and at most `furthest` either way."""
    metres = np.empty(len(lon))
    _measure(wrapped(lon) + 180, lat + 90, min(furthest, FURTHEST_SHORE_M), *_rings(), metres)
    return metres.round(1)


def land_in(area: Area) -> Geometries:
    """Polygons of the land in the tiles that the box touches.

    Across the antimeridian, longitudes run on past 180.
    """
    import shapely

    rings, shapes = _rings(), []
    east = area.east + 360 * (area.east < area.west)
    for south in range(math.floor(area.south), math.ceil(area.north)):
        for west in range(math.floor(area.west), math.ceil(east)):
            tile = (south + 90) * 360 + (west + 180) % 360
            if (rows := slice(*rings.offsets[tile : tile + 2])).stop > rows.start:
                points = np.column_stack([rings.x[rows], rings.y[rows]]) / STEPS + (west, south)
                outlines = shapely.linearrings(points, indices=rings.first[rows].cumsum() - 1)
                land = shapely.is_ccw(outlines)  # each is followed by its lakes
                shapes += [*shapely.polygons(outlines, indices=land.cumsum() - 1)]
    return np.array(shapes, object)


@cache
def _rings() -> _Rings:
    points = pl.read_parquet(COASTLINE_FILE, glob=False)
    offsets = points["tile"].search_sorted(pl.Series(np.arange(180 * 360 + 1, dtype=np.uint16)))
    x, y, first = (points[name].to_numpy(writable=True) for name in ("x", "y", "first"))
    starts = np.arange(0, len(x), _BLOCK)
    bounds = [
        end(end.reduceat(axis, starts), axis[starts - 1])
        for axis in (x, y)
        for end in (np.minimum, np.maximum)
    ]
    return _Rings(offsets.to_numpy().astype(np.int64), x, y, first, np.array(bounds))


@kernel
def _measure(
    east: Floats,
    north: Floats,
    furthest: float,
    offsets: Ints,
    x: _Steps,
    y: _Steps,
    first: Mask,
    bounds: _Steps,
    metres: Floats,
) -> None:
    """Lengths are in steps of latitude. The point's own tile comes first, to rule others out.

    A point is on land if a line due east from it crosses its tile's rings an odd number of times.
    """
    for n in range(len(east)):
        column, row = int(east[n]), int(north[n])
        narrowing = max(math.sin(math.radians(north[n])), 0.02)
        nearest, on_land = (furthest / METRES_PER_DEGREE * STEPS) ** 2, False
        for turn in range(3 * (2 * int(1 / narrowing) + 3)):
            up, across = (turn + 1) % 3 - 1, (turn // 3 + 1) // 2 * (1 - turn // 3 % 2 * 2)
            # Off the whole steps, so that the point is level with no corner.
            px = (east[n] - column - across) * STEPS + 1e-6
            py = (north[n] - row - up) * STEPS + 1e-6
            a, b = max(-px, px - STEPS, 0.0) * narrowing, max(-py, py - STEPS, 0.0)
            if (a * a + b * b > nearest) | (row + up < 0) | (row + up >= 180):
                continue
            tile = (row + up) * 360 + (column + across) % 360
            for block in range(offsets[tile] // _BLOCK, (offsets[tile + 1] - 1) // _BLOCK + 1):
                a = max(bounds[0, block] - px, px - bounds[1, block], 0.0) * narrowing
                b = max(bounds[2, block] - py, py - bounds[3, block], 0.0)
                far = a * a + b * b > nearest
                if far & ((turn > 0) | (b > 0) | (px > bounds[1, block])):
                    continue
                end = min((block + 1) * _BLOCK, offsets[tile + 1])
                for i in range(max(block * _BLOCK, offsets[tile]), end):
                    ay, by = y[i - 1] - py, y[i] - py
                    if first[i] | ((ay * by > 0) & (far | (min(ay * ay, by * by) > nearest))):
                        continue
                    ax = (x[i - 1] - px) * narrowing
                    dx, dy = (x[i] - x[i - 1]) * narrowing, y[i] - y[i - 1]
                    on_land ^= (turn == 0) & (ay * by < 0) & ((ax * dy - ay * dx) * dy > 0)
                    if ((dx == 0) & (x[i] % STEPS == 0)) | ((dy == 0) & (y[i] % STEPS == 0)):
                        continue  # the tile's edge is no shore
                    share = min(max(-(ax * dx + ay * dy) / (dx * dx + dy * dy), 0.0), 1.0)
                    nearest = min(nearest, (ax + share * dx) ** 2 + (ay + share * dy) ** 2)
        metres[n] = math.sqrt(nearest) / STEPS * METRES_PER_DEGREE * (1 - 2 * on_land)
