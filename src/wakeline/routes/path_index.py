"""A grid over paths, to find the few that may run through a corridor."""

import math

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.sphere import EARTH_RADIUS
from wakeline.routes.corridor import Corridor, Demand
from wakeline.routes.corridor_loops import FORWARD, LEFT, RIGHT, SPAN, STARBOARD
from wakeline.tracks.paths import Paths

_CELL_M = 700.0
_BUCKETS = 1 << 18  # fixed, so that whether a path is found does not depend on the others
_FEWEST_SAMPLES = 12  # of a path; a longer one has one for each cell's length
_SLACK = 0.5  # of the demand must be met by a path's samples
_ROUGHLY_ALIGNED = math.cos(math.radians(70))
_SAME_COURSE = math.cos(math.radians(30))
_UNIT = 127  # a unit vector's length in bytes

_Ints32 = NDArray[np.int32]
_Bytes = NDArray[np.int8]


class PathIndex:
    """Evenly spaced samples of each path, with their courses, by hashed cell. For one thread.

    A search costs the samples in the corridor's cells, however many paths lie elsewhere.
    """

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        samples = np.maximum(np.ceil(paths.length / _CELL_M), _FEWEST_SAMPLES)
        self._spacing = np.maximum(paths.length / samples, 1.0)
        self._starts = np.zeros(_BUCKETS + 2, np.int32)
        self._path = np.empty(int(samples.sum()), np.int32)
        self._course = np.empty((len(self._path), 3), np.int8)
        table = self._starts, self._path, self._course
        _sample(paths.points, paths.legs, paths.offsets, self._spacing, False, *table)
        self._starts.cumsum(out=self._starts)
        _sample(paths.points, paths.legs, paths.offsets, self._spacing, True, *table)
        self._visits = np.zeros(_BUCKETS, np.int64)
        self._stations_searched = 1
        self._metres = np.zeros(len(paths))
        self._found = np.empty(len(paths) + 1, np.int64)

    def near(
        self,
        corridor: Corridor,
        demand: Demand,
        among: Mask,
        least_cosine: float = _ROUGHLY_ALIGNED,
    ) -> Ints:
        """Of the paths under the mask, those that may meet the demand, in order."""
        count = _search(
            corridor.stations,
            self._starts,
            self._path,
            self._course,
            self._spacing,
            self.paths.length,
            among,
            _SLACK * demand.share,
            demand.of_at_most_m,
            least_cosine * _UNIT,
            self._stations_searched,
            self._visits,
            self._metres,
            self._found,
        )
        self._stations_searched += len(corridor.line)
        return np.sort(self._found[:count])


@kernel
def _bucket(x: float, y: float, z: float) -> int:
    i, j, k = math.floor(x / _CELL_M), math.floor(y / _CELL_M), math.floor(z / _CELL_M)
    return (i * 73_856_093 + j * 19_349_663 + k) & (_BUCKETS - 1)


@kernel
def _sample(
    points: Floats,
    legs: Floats,
    offsets: Ints,
    spacing: Floats,
    store: bool,
    starts: _Ints32,
    path_of: _Ints32,
    course: _Bytes,
) -> None:
    """The two passes of a counting sort: count each bucket's samples, or `store` them."""
    for path in range(len(spacing)):
        back = -spacing[path] / 2  # from the current point to the next sample
        for i in range(offsets[path] + 1, offsets[path + 1]):
            back += legs[i]
            while back > 0:
                x = (points[i, 0] - points[i - 1, 0]) / legs[i]
                y = (points[i, 1] - points[i - 1, 1]) / legs[i]
                z = (points[i, 2] - points[i - 1, 2]) / legs[i]
                bucket = _bucket(
                    points[i, 0] - back * x, points[i, 1] - back * y, points[i, 2] - back * z
                )
                if store:
                    row = starts[bucket + 1]
                    path_of[row] = path
                    course[row, 0], course[row, 1], course[row, 2] = _UNIT * x, _UNIT * y, _UNIT * z
                starts[bucket + 2 - store] += 1
                back -= spacing[path]


@kernel
def _search(
    stations: Floats,
    starts: _Ints32,
    path_of: _Ints32,
    course: _Bytes,
    spacing: Floats,
    length: Floats,
    among: Mask,
    share: float,
    of_at_most: float,
    least_ahead: float,
    first_visit: int,
    visits: Ints,
    metres: Floats,
    found: Ints,
) -> int:
    """`visits` holds the station, counted from `first_visit`, that last read each bucket."""
    touched = 0
    for j in range(len(stations) - 1):
        here, after = stations[j], stations[j + 1]
        fx, fy, fz = here[FORWARD], here[FORWARD + 1], here[FORWARD + 2]
        left = max(here[LEFT], after[LEFT])
        width = left + max(here[RIGHT], after[RIGHT])
        rows, columns = int(2 * here[SPAN] / _CELL_M) + 1, int(2 * width / _CELL_M) + 2
        for spot in range(rows * columns):
            ahead = (spot // columns + 0.5) / rows
            aside = spot % columns * width / (columns - 1) - left
            x = here[0] + ahead * (after[0] - here[0]) + aside * here[STARBOARD]
            y = here[1] + ahead * (after[1] - here[1]) + aside * here[STARBOARD + 1]
            z = here[2] + ahead * (after[2] - here[2]) + aside * here[STARBOARD + 2]
            down = EARTH_RADIUS / math.sqrt(x * x + y * y + z * z)
            bucket = _bucket(x * down, y * down, z * down)
            k = visits[bucket] - first_visit
            if k >= 0:
                cosine = fx * stations[k, FORWARD] + fy * stations[k, FORWARD + 1]
                if cosine + fz * stations[k, FORWARD + 2] > _SAME_COURSE:
                    continue
            visits[bucket] = first_visit + j
            for row in range(starts[bucket], starts[bucket + 1]):
                path = path_of[row]
                onward = fx * course[row, 0] + fy * course[row, 1] + fz * course[row, 2]
                counts = among[path] & (onward >= least_ahead)
                found[touched] = path
                touched += counts & (metres[path] == 0)
                metres[path] += counts * spacing[path]
    count = 0
    for row in range(touched):
        path = found[count] = found[row]
        count += metres[path] >= share * min(length[path], of_at_most)
        metres[path] = 0.0
    return count
