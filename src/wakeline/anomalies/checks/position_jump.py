"""Positions out of a ship's reach."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import HOUR, Context
from wakeline.anomalies.scores import FAINTEST, tapered
from wakeline.anomalies.words import length
from wakeline.geo.projection import distance_to_path
from wakeline.geo.sphere import KNOT, distances
from wakeline.tracks.delayed_duplicates import ON_PATH
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.legs import Spells

_ALARMING_JUMP = 5000.0  # metres


def position_jumps(context: Context, whole: Fleet) -> pl.DataFrame:
    """What cleaning removed as out of reach. The place given is the last good fix before."""
    legs, hulls = context.legs, context.fleet.tracks.vessel
    jumps = whole.jumps.take(np.isin(whole.jumps.vessel, hulls))
    vessel = jumps.vessel[jumps.track_of_point]
    first_hull, last_hull = (
        np.searchsorted(hulls, vessel),
        np.searchsorted(hulls, vessel, "right") - 1,
    )
    # After a jump that lasts the vessel goes on as another hull: take the one heard last before.
    track = first_hull
    for later in range(1, (last_hull - first_hull).max(initial=0) + 1):
        hull = np.minimum(first_hull + later, last_hull)
        heard, best = (legs.fixes.time[legs.at(each, jumps.time)] for each in (hull, track))
        track = np.where((best < heard) & (heard < jumps.time), hull, track)
    fix = legs.at(track, jumps.time - 1e-3)
    seconds = np.abs(jumps.time - legs.fixes.time[fix])
    metres = distances(legs.fixes.lon[fix], legs.fixes.lat[fix], jumps.lon, jumps.lat)
    # Otherwise the ship was outside the area at the time.
    seen = np.flatnonzero((seconds <= HOUR) | (metres > 100 * KNOT * seconds))
    fix, metres = fix[seen], metres[seen]
    starts = np.diff(track[seen], prepend=-1) != 0
    starts |= np.diff(jumps.time[seen], prepend=0) > HOUR
    spells = Spells(legs, fix, np.append(np.flatnonzero(starts), len(fix)))
    peak = spells.peak(metres)
    last = np.minimum(spells.last, legs.fixes.offsets[legs.track[spells.first] + 1] - 1)
    count, far = spells.sizes, seen[peak]
    size = metres[peak] / _ALARMING_JUMP
    strength = np.sqrt(tapered(size)) * np.minimum(size, 1)
    # A position on the ship's own path was true, and only stamped with the wrong time.
    for i in np.flatnonzero(strength >= FAINTEST):
        own = whole.tracks.take(whole.tracks.vessel == vessel[far[i]])
        path = np.abs(own.time - jumps.time[far[i]]) <= 6 * HOUR
        path &= (
            own.track_of_point
            == np.searchsorted(own.start, legs.fixes.time[fix[peak[i]]], "right") - 1
        )
        place = jumps.lon[far[i]], jumps.lat[far[i]]
        if path.any() and distance_to_path(*place, own.lon[path], own.lat[path]) < 2 * ON_PATH:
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
