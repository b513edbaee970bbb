"""Tracks reduced to the points that show their shape on the map and their speed over time."""

import numpy as np
import polars as pl
import shapely

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.mercator import Mercator
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.fleet import Fleet

_METRES, _KNOTS = 25.0, 0.7  # the finest detail kept
_SILENCE = 1800.0  # seconds; the line breaks where a ship moved on unheard for longer
_COARSER = 3.0
_ROUNDS = 5


def sketch(mercator: Mercator, shown: pl.Series, most: int, fleet: Fleet) -> pl.DataFrame:
    """Of the `shown` vessels, `most` points a track: `mmsi, joined, x, y, time, sog`.

    `joined` is false where a line starts.
    """
    tracks = fleet.tracks.take(fleet.ids(fleet.tracks).is_in(shown.implode()).to_numpy())
    x, y = mercator.project(tracks.lon, tracks.lat)
    joined = np.diff(tracks.time, prepend=0) <= _SILENCE
    joined |= np.hypot(np.diff(x, prepend=0), np.diff(y, prepend=0)) < 10 * _METRES
    joined[tracks.offsets[:-1]] = False
    kept = _simplified(tracks, x, y, joined, most)
    line = np.cumsum(~joined)[kept]
    return pl.DataFrame(
        {
            "mmsi": fleet.ids(tracks).gather(tracks.track_of_point[kept]),
            "joined": np.diff(line, prepend=0) == 0,
            "x": x[kept],
            "y": y[kept],
            "time": tracks.time[kept],
            "sog": pl.Series(tracks.sog[kept], nan_to_null=True),
        }
    )


def _simplified(tracks: Tracks, x: Floats, y: Floats, joined: Mask, most: int) -> Ints:
    track, sog = tracks.track_of_point, np.nan_to_num(tracks.sog)
    # Most fixes are of ships at rest, and are quicker to drop here than in Douglas-Peucker.
    changed = ~joined | (sog >= _KNOTS)
    for axis in (x, y):
        changed |= np.diff(axis // (4 * _METRES), prepend=0) != 0
    kept = np.flatnonzero(changed | np.append(changed[1:], True))
    line = np.cumsum(~joined, dtype=np.int64)
    crowded = np.ones(len(kept), np.bool_)
    for coarseness in _COARSER ** np.arange(_ROUNDS):
        some = kept[crowded]
        shape = _corners(x[some], y[some], line[some], _METRES * coarseness)
        speed = _corners(tracks.time[some] / 10, sog[some], line[some], _KNOTS * coarseness**0.5)
        kept = np.sort(np.concatenate([kept[~crowded], some[shape | speed]]))
        crowded = np.bincount(track[kept])[track[kept]] > most
    # A track in countless pieces can only be sampled.
    sizes = np.bincount(track[kept])
    rank = np.arange(len(kept)) - offsets_of(sizes)[track[kept]]
    return kept[rank % -(-sizes[track[kept]] // most) == 0]


def _corners(x: Floats, y: Floats, line: Ints, tolerance: float) -> Mask:
    """The points that Douglas-Peucker keeps. Their numbers ride along as the third coordinate."""
    _, line, sizes = np.unique(line, return_inverse=True, return_counts=True)
    kept: Mask = sizes[line] < 3
    if len(rest := np.flatnonzero(~kept)):
        lines = shapely.linestrings(
            x[rest], y[rest], rest, indices=np.cumsum(sizes > 2)[line[rest]] - 1
        )
        simple = shapely.simplify(lines, tolerance, preserve_topology=False)
        kept[shapely.get_coordinates(simple, include_z=True)[:, 2].astype(np.int64)] = True
    return kept
