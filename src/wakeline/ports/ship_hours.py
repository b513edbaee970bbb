"""The time that ships spent in each cell of a grid."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import wrapped
from wakeline.geo.cells import Cells
from wakeline.geo.sphere import METRES_PER_DEGREE
from wakeline.ports.boundaries import followed_runs
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.fleet import Fleet

_PIECES_A_CELL = 4  # a step that leaves its cell is cut this fine; each piece goes to one cell
_PIECES_AT_ONCE = 1_000_000
_HOUR_MS = 3_600_000


def time_in_cells(grid: Cells, by_hour: bool, fleet: Fleet) -> Iterator[pl.DataFrame]:
    """Rows of `cell`, `vessel` (its row), `time` and whole `milliseconds`, which add up exactly.

    A ship is taken to move evenly between fixes. With `by_hour`, no row spans two clock hours.
    """
    tracks = fleet.tracks
    cell, clock = grid.of(tracks.lon, tracks.lat), np.rint(tracks.time * 1000).astype(np.int64)
    followed = np.ones(len(cell), np.bool_)
    followed[followed_runs(fleet)[1:] - 1] = False
    # Most steps stay in their cell, and a run of those is one row.
    stays = followed & (cell == np.roll(cell, -1))
    bounds = np.flatnonzero(np.diff(stays, prepend=False))
    first, last = bounds[::2], bounds[1::2]
    yield _rows(tracks, by_hour, first, cell[first], clock[first], clock[last])

    (steps,) = (followed & ~stays).nonzero()
    east, north = wrapped(np.diff(tracks.lon)[steps]), np.diff(tracks.lat)[steps]
    metres = np.hypot(east * np.cos(np.radians(tracks.lat[steps])), north) * METRES_PER_DEGREE
    pieces = np.maximum(np.ceil(metres * _PIECES_A_CELL / grid.size), 2).astype(np.int64)
    batches = np.flatnonzero(np.diff(pieces.cumsum() // _PIECES_AT_ONCE))
    for some in np.split(np.arange(len(steps)), batches):
        step, number = _repeated(pieces[some])
        step = some[step]
        fix, count = steps[step], pieces[step]
        share: Floats = (number + 0.5) / count
        cells = grid.of(tracks.lon[fix] + share * east[step], tracks.lat[fix] + share * north[step])
        span = clock[fix + 1] - clock[fix]
        start, end = (clock[fix] + span * (number + n) // count for n in (0, 1))
        yield _rows(tracks, by_hour, fix, cells, start, end)


def _rows(
    tracks: Tracks, by_hour: bool, fix: Ints, cell: Ints, start: Ints, end: Ints
) -> pl.DataFrame:
    if by_hour:
        row, number = _repeated((end - 1) // _HOUR_MS - start // _HOUR_MS + 1)
        hour = (start[row] // _HOUR_MS + number) * _HOUR_MS
        start, end = np.maximum(start[row], hour), np.minimum(end[row], hour + _HOUR_MS)
        fix, cell = fix[row], cell[row]
    vessel = tracks.vessel.repeat(np.diff(fix.searchsorted(tracks.offsets)))
    time = pl.Series(start * 1000).cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame({"cell": cell, "vessel": vessel, "time": time, "milliseconds": end - start})


def _repeated(counts: Ints) -> tuple[Ints, Ints]:
    """Each row so many times, and the number of each copy."""
    row = np.arange(len(counts)).repeat(counts)
    return row, np.arange(len(row)) - offsets_of(counts)[row]
