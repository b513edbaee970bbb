"""Positions out of a ship's reach."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import HOUR, Context
from wakeline.anomalies.intervals import keyed
from wakeline.anomalies.scores import FAINTEST, tapered
from wakeline.anomalies.words import length
from wakeline.compiled import Floats, Ints
from wakeline.geo.projection import distance_to_path
from wakeline.geo.sphere import KNOT, distances
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.legs import Legs, Spells


@dataclass(frozen=True)
class PositionJumpSettings:
    alarming_m: float = 5000.0
    same_event_hours: float = 1.0  # jumps closer together than this are one finding
    # A position this near the ship's path in these hours either side was only stamped wrongly.
    on_path_m: float = 2000.0
    on_path_hours: float = 6.0


DEFAULTS = PositionJumpSettings()


def position_jumps(context: Context, settings: PositionJumpSettings = DEFAULTS) -> pl.DataFrame:
    """What cleaning removed as out of reach. The place given is the last good fix before."""
    legs, jumps = context.legs, context.fleet.jumps
    jumps = jumps.take(np.isin(jumps.vessel, legs.fixes.vessel))
    fix = _heard_last(legs, jumps.vessel[jumps.track_of_point], jumps.time)
    seconds = np.abs(jumps.time - legs.fixes.time[fix])
    metres = distances(legs.fixes.lon[fix], legs.fixes.lat[fix], jumps.lon, jumps.lat)
    # Otherwise the ship was outside the area at the time.
    seen = np.flatnonzero((seconds <= HOUR) | (metres > 100 * KNOT * seconds))
    fix, metres = fix[seen], metres[seen]
    starts = np.diff(legs.track[fix], prepend=-1) != 0
    starts |= np.diff(jumps.time[seen], prepend=0) > settings.same_event_hours * HOUR
    spells = Spells(legs, fix, np.append(np.flatnonzero(starts), len(fix)))
    peak = spells.peak(metres)
    track = legs.track[spells.first]
    last = np.minimum(spells.last, legs.fixes.offsets[track + 1] - 1)
    count, far = spells.sizes, seen[peak]
    size = metres[peak] / settings.alarming_m
    strength = np.sqrt(tapered(size)) * np.minimum(size, 1)
    for i in np.flatnonzero(strength >= FAINTEST):
        hull, jump = context.fleet_track[track[i]], far[i]
        lon, lat = _path(context.fleet.tracks, hull, jumps.time[jump], settings.on_path_hours)
        place = jumps.lon[jump], jumps.lat[jump]
        if len(lon) and distance_to_path(*place, lon, lat) < settings.on_path_m:
            strength[i] *= 0.3
    return context.findings(
        "position_jump",
        strength,
        (spells.first, fix[peak], last),
        lambda i: (
            f"{count[i]} position{'s' * int(count[i] > 1)} out of its reach, "
            f"{'the farthest ' * int(count[i] > 1)}{length(metres[peak[i]])} away at "
            f"latitude {jumps.lat[far[i]]:.3f}, longitude {jumps.lon[far[i]]:.3f}"
        ),
    )


def _heard_last(legs: Legs, vessel: Ints, time: Floats) -> Ints:
    """Each vessel's last fix before `time`, or else its first.

    After a jump that lasts a vessel goes on as another hull, so all its hulls are searched.
    """
    fixes = np.flatnonzero(np.isin(legs.fixes.vessel, vessel).repeat(legs.fixes.sizes))
    keys = keyed(legs.fixes.vessel[legs.track[fixes]], legs.fixes.time[fixes])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    before = np.searchsorted(keys, keyed(vessel, time)) - 1
    return fixes[order[np.maximum(before, np.searchsorted(keys.real, vessel))]]


def _path(tracks: Tracks, track: int, time: float, hours: float) -> tuple[Floats, Floats]:
    """A track's longitudes and latitudes for so many hours either side of `time`."""
    start, end = tracks.offsets[track : track + 2]
    low, high = start + np.searchsorted(
        tracks.time[start:end], [time - hours * HOUR, time + hours * HOUR]
    )
    return tracks.lon[low:high], tracks.lat[low:high]
