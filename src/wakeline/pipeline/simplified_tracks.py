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
_COARSER, _ROUNDS = 3.0, 5  # a track with too many points is simplified again, more coarsely
# Douglas-Peucker is quadratic on a line that goes to and fro, so it gets so many points at once.
_SECTION_POINTS = 256


def simplified_tracks(mercator: Mercator, most: int, fleet: Fleet) -> pl.DataFrame:
    """At most `most` points a track: `mmsi, joined, x, y, time, sog`.

    `joined` is false where a line starts. `x` and `y` are whole metres of the map.
    """
    tracks = fleet.tracks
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
            "x": x[kept].round().astype(np.int32),
            "y": y[kept].round().astype(np.int32),
            "time": tracks.time[kept],
            "sog": pl.Series(tracks.sog[kept].astype(np.float32), nan_to_null=True),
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
        section = _sections(line[some])
        shape = _corners(x[some], y[some], section, _METRES * coarseness)
        speed = _corners(tracks.time[some] / 10, sog[some], section, _KNOTS * coarseness**0.5)
        crowded[crowded] = ~(shape | speed)
        kept = kept[~crowded]
        if not (crowded := np.bincount(track[kept])[track[kept]] > most).any():
            return kept
    # A track of countless segments or crossings can only be sampled.
    sizes = np.bincount(track[kept])
    rank = np.arange(len(kept)) - offsets_of(sizes)[track[kept]]
    return kept[rank % -(-sizes[track[kept]] // most) == 0]


def _sections(line: Ints) -> Ints:
    """For each point, a number from 0 that goes up with each line and every `_SECTION_POINTS`."""
    first = np.flatnonzero(np.diff(line, prepend=-1))
    rank = np.arange(len(line)) - np.repeat(first, np.diff(first, append=len(line)))
    return np.cumsum(rank % _SECTION_POINTS == 0, dtype=np.int64) - 1


def _corners(x: Floats, y: Floats, section: Ints, tolerance: float) -> Mask:
    """The points that Douglas-Peucker keeps. Their numbers ride along as the third coordinate."""
    sizes = np.bincount(section)
    kept: Mask = sizes[section] < 3
    if len(rest := np.flatnonzero(~kept)):
        lines = shapely.linestrings(
            x[rest], y[rest], rest, indices=np.cumsum(sizes > 2)[section[rest]] - 1
        )
        simple = shapely.simplify(lines, tolerance, preserve_topology=False)
        kept[shapely.get_coordinates(simple, include_z=True)[:, 2].astype(np.int64)] = True
    return kept
