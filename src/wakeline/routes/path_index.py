"""A grid over paths, to trace only the few that may run through a corridor."""

import math

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.sphere import EARTH_RADIUS
from wakeline.routes.corridor import Corridor, Demand
from wakeline.routes.corridor_loops import FORWARD, LEFT, RIGHT, SPAN, STARBOARD
from wakeline.tracks.paths import Paths

_BUCKETS = 1 << 18  # fixed, so that whether a path is found does not depend on the others
_END, _START, _VISIT = range(3)  # a bucket's columns
_FEWEST_SAMPLES = 12  # of a path; a longer one has one for each cell's length
_SLACK = 0.7  # of the demand must be met by a path's samples
_ROUGHLY_ALIGNED = math.cos(math.radians(65))
_SAME_COURSE = math.cos(math.radians(20))
_STRAIGHT = math.cos(math.radians(5))  # from one station to the next
_UNIT = 1000  # a unit vector's length, in whole numbers

_Samples = NDArray[np.int32]  # rows of a path and the three components of its course


class PathIndex:
    """Evenly spaced samples of each path, by hashed cell. For one thread at a time.

    A search costs the samples in the corridor's cells, however many paths lie elsewhere. It
    goes by samples, so it can miss a path that only just meets a demand.
    """

    def __init__(self, paths: Paths, cell_m: float = 1000.0) -> None:
        self.paths, self._cell_m = paths, cell_m
        counts = np.maximum(np.ceil(paths.length / cell_m), _FEWEST_SAMPLES)
        self._spacing = np.maximum(paths.length / counts, 1.0)
        self._buckets = buckets = np.zeros((_BUCKETS, 3), np.int64)
        self._samples = samples = np.empty((int(counts.sum()), 4), np.int32)
        sampling = paths.points, paths.legs, paths.offsets, self._spacing, cell_m
        _sample(*sampling, False, buckets, samples)
        buckets[:, _START] = buckets[:, _END] = buckets[:, _END].cumsum() - buckets[:, _END]
        _sample(*sampling, True, buckets, samples)
        self._removed = np.zeros(len(paths), np.bool_)
        self._stations_searched = 1
        self._metres = np.zeros(len(paths))
        self._found = np.empty(len(paths), np.int64)

    def remove(self, paths: Ints) -> None:
        """Leave these out of all later searches."""
        self._removed[paths] = True

    def near(
        self, corridor: Corridor, demand: Demand, least_cosine: float = _ROUGHLY_ALIGNED
    ) -> tuple[Ints, Floats]:
        """The paths that may meet the demand, in order, and the most that each can sail inside."""
        count = _search(
            corridor.stations,
            self._cell_m,
            self._buckets,
            self._samples,
            self._removed,
            self._spacing,
            self.paths.length,
            _SLACK * demand.share,
            demand.of_at_most_m,
            least_cosine * _UNIT,
            self._stations_searched,
            self._metres,
            self._found,
        )
        self._stations_searched += len(corridor.line)
        found = np.sort(self._found[:count])
        most_inside = self._metres[found] / _SLACK + self._spacing[found]
        self._metres[found] = 0.0
        return found, most_inside


@kernel
def _bucket(x: float, y: float, z: float, scale: float) -> int:
    i, j, k = math.floor(x * scale), math.floor(y * scale), math.floor(z * scale)
    return (i * 73_856_093 + j * 19_349_663 + k) & (_BUCKETS - 1)


@kernel
def _sample(
    points: Floats,
    legs: Floats,
    offsets: Ints,
    spacing: Floats,
    cell: float,
    store: bool,
    buckets: Ints,
    samples: _Samples,
) -> None:
    """The two passes of a counting sort: count each bucket's samples, or `store` them."""
    for path in range(len(spacing)):
        back = -spacing[path] / 2  # from the current point to the next sample
        for i in range(offsets[path] + 1, offsets[path + 1]):
            back += legs[i]
            while back > 0:
                x, y, z = points[i, 0], points[i, 1], points[i, 2]
                a, b, c = x - points[i - 1, 0], y - points[i - 1, 1], z - points[i - 1, 2]
                a, b, c = a / legs[i], b / legs[i], c / legs[i]
                bucket = _bucket(x - back * a, y - back * b, z - back * c, 1 / cell)
                row = buckets[bucket, _END]
                buckets[bucket, _END] = row + 1
                if store:
                    samples[row, 0], samples[row, 1] = path, _UNIT * a
                    samples[row, 2], samples[row, 3] = _UNIT * b, _UNIT * c
                back -= spacing[path]


@kernel
def _search(
    stations: Floats,
    cell: float,
    buckets: Ints,
    samples: _Samples,
    removed: Mask,
    spacing: Floats,
    length: Floats,
    share: float,
    of_at_most: float,
    least_ahead: float,
    first_visit: int,
    metres: Floats,
    found: Ints,
) -> int:
    """Probe the corridor several times a cell, and add up each path's `metres` in the cells met.

    A bucket remembers the station that last read it, counted from `first_visit`. It is read again
    only once the line has turned. The samples of removed paths are discarded as they are met.
    """
    touched, ahead = 0, 0.0
    for j in range(len(stations) - 1):
        fx, fy, fz = stations[j, FORWARD], stations[j, FORWARD + 1], stations[j, FORWARD + 2]
        left, right = stations[j, LEFT], stations[j, RIGHT]
        across = (left + right + 1) / math.ceil(2 * (left + right + 1) / cell)
        while ahead < stations[j, SPAN]:
            aside, part = -left, ahead / stations[j, SPAN]
            ahead += cell / 3
            while aside < right + across / 2:
                x = stations[j, 0] + part * (stations[j + 1, 0] - stations[j, 0])
                y = stations[j, 1] + part * (stations[j + 1, 1] - stations[j, 1])
                z = stations[j, 2] + part * (stations[j + 1, 2] - stations[j, 2])
                x += aside * stations[j, STARBOARD]
                y += aside * stations[j, STARBOARD + 1]
                z += aside * stations[j, STARBOARD + 2]
                aside += across
                bucket = _bucket(x, y, z, EARTH_RADIUS / cell / math.sqrt(x * x + y * y + z * z))
                k = buckets[bucket, _VISIT] - first_visit
                if k >= 0:
                    cosine = fx * stations[k, FORWARD] + fy * stations[k, FORWARD + 1]
                    if cosine + fz * stations[k, FORWARD + 2] > _SAME_COURSE:
                        continue
                row, end = buckets[bucket, _START], buckets[bucket, _END]
                while row < end:
                    path = samples[row, 0]
                    if removed[path]:
                        end -= 1
                        for column in range(4):
                            samples[row, column] = samples[end, column]
                        continue
                    onward = fx * samples[row, 1] + fy * samples[row, 2] + fz * samples[row, 3]
                    if onward >= least_ahead:
                        if metres[path] == 0:
                            found[touched] = path
                            touched += 1
                        metres[path] += spacing[path]
                    row += 1
                buckets[bucket, _END], buckets[bucket, _VISIT] = end, first_visit + j
        # In a bend, every station is probed.
        turn = fx * stations[j + 1, FORWARD] + fy * stations[j + 1, FORWARD + 1]
        turn += fz * stations[j + 1, FORWARD + 2]
        ahead = (ahead - stations[j, SPAN]) * (turn > _STRAIGHT)
    count = 0
    for row in range(touched):
        path = found[count] = found[row]
        enough = metres[path] >= share * min(length[path], of_at_most)
        count += enough
        metres[path] *= enough
    return count
