"""Speed and course worked out from positions."""

import math
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.sphere import KNOT, bearing, distance
from wakeline.tracks.arrays import Tracks

# Over less time than this, GPS noise and rounded time stamps swamp the movement.
_BASELINE = 20.0
# A neighbour this many times further away in time than the other lies across a gap.
_GAP_RATIO = 4.0


def fill_motion(
    tracks: Tracks, sog_wanted: Mask | None = None, cog_wanted: Mask | None = None
) -> Tracks:
    """Derive SOG and COG where the masks say, by default wherever they are unknown.

    Each comes from the fixes before and after, within the same clock hour where possible, so that
    a window depends on its own points alone. A lone fix stays unknown, as does the course of a
    ship that did not move.
    """
    sog_wanted = np.isnan(tracks.sog) if sog_wanted is None else sog_wanted
    cog_wanted = np.isnan(tracks.cog) if cog_wanted is None else cog_wanted
    if not (sog_wanted.any() or cog_wanted.any()):
        return tracks
    points = np.flatnonzero(sog_wanted | cog_wanted)
    columns = {"sog": tracks.sog, "cog": tracks.cog}
    for name, wanted, derived in zip(
        ("sog", "cog"), (sog_wanted, cog_wanted), motion_at(tracks, points), strict=True
    ):
        if wanted.any():
            columns[name] = columns[name].copy()
            columns[name][wanted] = derived[wanted[points]]
    return replace(tracks, sog=columns["sog"], cog=columns["cog"])


def motion_at(tracks: Tracks, points: Ints) -> tuple[Floats, Floats]:
    """The derived SOG and COG of these points, which must ascend."""
    sog, cog = np.empty((2, len(points)))
    _derive(tracks.time, tracks.lon, tracks.lat, tracks.offsets, points, sog, cog)
    return sog, cog


@kernel
def _neighbour(time: Floats, i: int, limit: int, step: int, hour: float) -> int:
    """The nearest fix a baseline away towards `limit`, staying in `hour` unless that is NaN."""
    j = i
    while j != limit and abs(time[j] - time[i]) < _BASELINE:
        if time[j + step] < hour or time[j + step] >= hour + 3600:
            break
        j += step
    return j


@kernel
def _derive(
    time: Floats, lon: Floats, lat: Floats, offsets: Ints, points: Ints, sog: Floats, cog: Floats
) -> None:
    track = 0
    for n in range(len(points)):
        a = b = i = points[n]
        while offsets[track + 1] <= i:
            track += 1
        first, last = offsets[track], offsets[track + 1] - 1
        for hour in (math.floor(time[i] / 3600) * 3600.0, math.nan):
            if a == b:
                a, b = _neighbour(time, i, first, -1, hour), _neighbour(time, i, last, 1, hour)
        before, after = time[i] - time[a], time[b] - time[i]
        if after >= _BASELINE and before > _GAP_RATIO * max(after, 60.0):
            a = i
        elif before >= _BASELINE and after > _GAP_RATIO * max(before, 60.0):
            b = i
        seconds = time[b] - time[a]
        sailed = distance(lon[a], lat[a], lon[i], lat[i]) + distance(lon[i], lat[i], lon[b], lat[b])
        sog[n] = np.rint(100 * sailed / seconds / KNOT) / 100 if seconds > 0 else math.nan
        course = np.rint(10 * bearing(lon[a], lat[a], lon[b], lat[b])) % 3600 / 10
        cog[n] = course if lon[a] != lon[b] or lat[a] != lat[b] else math.nan
