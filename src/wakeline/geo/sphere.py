"""Distances (metres) and bearings (degrees from north) on a spherical Earth."""

import math

import numpy as np
from numpy.typing import ArrayLike

from wakeline.compiled import Floats, kernel
from wakeline.geo.angles import wrapped

EARTH_RADIUS = 6_371_000.0
METRES_PER_DEGREE = EARTH_RADIUS * math.pi / 180
KNOT = 1852 / 3600  # metres per second

wrap = kernel(wrapped)  # for one angle in a compiled loop


@kernel
def turn(start: float, end: float) -> float:
    """The shorter turn from one bearing to another; positive is to starboard."""
    return wrap(end - start)


@kernel
def distance(lon1: float, lat1: float, lon2: float, lat2: float) -> float:
    """Haversine distance."""
    north = math.sin(math.radians(lat2 - lat1) / 2)
    east = math.sin(math.radians(lon2 - lon1) / 2)
    haversine = north**2 + math.cos(math.radians(lat1)) * math.cos(math.radians(lat2)) * east**2
    return 2 * EARTH_RADIUS * math.asin(math.sqrt(min(haversine, 1.0)))


@kernel
def within(lon1: float, lat1: float, lon2: float, lat2: float, metres: float) -> bool:
    """Whether two points are at most `metres` apart. Clear cases cost no trigonometry."""
    if ((lon2 - lon1) ** 2 + (lat2 - lat1) ** 2) * METRES_PER_DEGREE**2 <= metres**2:
        return True
    return distance(lon1, lat1, lon2, lat2) <= metres


@kernel
def bearing(lon1: float, lat1: float, lon2: float, lat2: float) -> float:
    """Initial bearing in [0, 360)."""
    east, start, end = math.radians(lon2 - lon1), math.radians(lat1), math.radians(lat2)
    x = math.sin(east) * math.cos(end)
    y = math.cos(start) * math.sin(end) - math.sin(start) * math.cos(end) * math.cos(east)
    return (math.degrees(math.atan2(x, y)) + 360.0) % 360.0


def distances(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> Floats:
    """`distance` over arrays, which broadcast."""
    return _measure(False, lon1, lat1, lon2, lat2)


def bearings(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> Floats:
    """`bearing` over arrays, which broadcast."""
    return _measure(True, lon1, lat1, lon2, lat2)


def _measure(angles: bool, *coordinates: ArrayLike) -> Floats:
    ends = np.array(np.broadcast_arrays(*coordinates), dtype=np.float64, order="C")
    measures = np.empty(ends.shape[1:])
    _measure_each(angles, ends.reshape(4, -1), measures.reshape(-1))
    return measures


@kernel
def _measure_each(angles: bool, ends: Floats, out: Floats) -> None:
    for i in range(len(out)):
        if angles:
            out[i] = bearing(ends[0, i], ends[1, i], ends[2, i], ends[3, i])
        else:
            out[i] = distance(ends[0, i], ends[1, i], ends[2, i], ends[3, i])
