"""Ferry lines: the trips that a few ships make again and again between the same two terminals.

A ferry's crossings spread with the tide and the traffic, so their water alone may make several
routes of them. Their ends make them one.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wakeline.compiled import Ints, Mask
from wakeline.geo.cells import Cells
from wakeline.geo.groups import density_peaks
from wakeline.routes.growth import FEWEST_TRIPS, Candidate, around_paths
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.paths import Paths, after_gap
from wakeline.tracks.turns import turning_points

_TERMINALS = Cells(150.0)
_CROSSINGS_A_DAY = 2.0  # each way, by each ship that makes any
_SHORTEST_CROSSING_M = 500.0  # between the terminals
_LONGEST_DETOUR = 1.3  # of the usual crossing's length; a longer trip went another way


def ferry_lines(paths: Paths, trips: Tracks) -> tuple[list[Candidate], Mask]:
    """A candidate for each line and direction, and which trips are their crossings."""
    lines, crossing = [], np.zeros(len(trips), np.bool_)
    for members in _shuttles(paths, trips):
        members = members[
            paths.length[members] <= _LONGEST_DETOUR * np.median(paths.length[members])
        ]
        if len(members) >= FEWEST_TRIPS and (line := around_paths(paths.take(members))):
            lines.append(line)
            crossing[members] = True
    return lines, crossing


def _shuttles(paths: Paths, trips: Tracks) -> Iterator[Ints]:
    """Trips without a gap or a call on the way, by their pair of terminals."""
    ends = np.array([trips.offsets[:-1], trips.offsets[1:] - 1])
    terminal = density_peaks(trips.lon[ends.ravel()], trips.lat[ends.ravel()], _TERMINALS)
    origin, destination = terminal.reshape(ends.shape)
    apart = np.linalg.norm(paths.points[ends[1]] - paths.points[ends[0]], axis=1)
    broken = after_gap(trips)
    broken[turning_points(trips.time, trips.lon, trips.lat, trips.offsets)] = True
    direct = ~np.logical_or.reduceat(broken, ends[0])
    columns = {
        "from": origin,
        "to": destination,
        "vessel": trips.vessel,
        "day": trips.start // 86400,
    }
    table = (
        pl.DataFrame(columns)
        .with_row_index("trip")
        .filter(direct & (apart >= _SHORTEST_CROSSING_M))
    )
    pairs = table.group_by("from", "to", maintain_order=True).agg(
        "trip", often=pl.len() >= _CROSSINGS_A_DAY * pl.struct("vessel", "day").n_unique()
    )
    for members in pairs.filter("often", pl.col("trip").list.len() >= FEWEST_TRIPS)["trip"]:
        yield members.to_numpy().astype(np.int64)
