"""Ferry lines: the trips that a few ships make again and again between the same two terminals.

A ferry's crossings spread with the tide and the traffic, so their water alone may make several
routes of them. Their ends make them one.
"""

import numpy as np
import polars as pl

from wakeline.compiled import Ints, Mask
from wakeline.geo.cells import Cells, distinct
from wakeline.geo.groups import density_peaks
from wakeline.geo.sphere import distances
from wakeline.routes.growth import FEWEST_TRIPS, Candidate, around_paths
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.paths import Paths
from wakeline.tracks.segmentation import SHORTEST_TRIP
from wakeline.tracks.turns import turning_points

NO_LINE = -1
_TERMINALS = Cells(150.0)
_CROSSINGS_A_DAY = 2.0  # each way, by each ship that makes any
_LONGEST_DETOUR = 1.3  # of the usual crossing's length; a longer trip went another way


def ferry_numbers(trips: Tracks, after_gap: Mask) -> Ints:
    """For each trip, a number for its line and direction. One with a gap or a call has none."""
    ends = np.array([trips.offsets[:-1], trips.offsets[1:] - 1])
    lon, lat = trips.lon[ends], trips.lat[ends]
    origin, destination = density_peaks(lon.ravel(), lat.ravel(), _TERMINALS).reshape(ends.shape)
    broken = after_gap.copy()
    broken[turning_points(trips.time, trips.lon, trips.lat, trips.offsets)] = True
    direct = ~np.logical_or.reduceat(broken, ends[0])
    direct &= distances(lon[0], lat[0], lon[1], lat[1]) >= SHORTEST_TRIP
    line = np.where(direct, origin * ends.size + destination, NO_LINE)
    table = pl.DataFrame({"line": line, "vessel": trips.vessel, "day": trips.start // 86400})
    least = _CROSSINGS_A_DAY * pl.struct("vessel", "day").n_unique()
    often = table.group_by("line").agg(often=pl.len() >= pl.max_horizontal(least, FEWEST_TRIPS))
    return np.where(np.isin(line, often.filter("often")["line"]), line, NO_LINE)


def ferry_lines(paths: Paths, numbers: Ints) -> tuple[list[Candidate], Mask]:
    """A candidate for each of the `ferry_numbers`, and which paths are their crossings."""
    lines, crossing = [], np.zeros(len(paths), np.bool_)
    for number in distinct(numbers[numbers != NO_LINE]):
        (members,) = (numbers == number).nonzero()
        length = paths.length[members]
        members = members[length <= _LONGEST_DETOUR * np.median(length)]
        if len(members) >= FEWEST_TRIPS and (line := around_paths(paths.take(members))):
            lines.append(line)
            crossing[members] = True
    return lines, crossing
