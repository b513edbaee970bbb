"""One MMSI in two places at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.intervals import overlaps
from wakeline.anomalies.scores import tapered
from wakeline.anomalies.words import duration, length
from wakeline.compiled import Floats
from wakeline.geo.sphere import distance


@dataclass(frozen=True)
class SharedIdentitySettings:
    min_strength: float = 1.5  # any overlap in time deserves an alarm
    long_minutes: float = 10.0  # beyond this, more overlap adds little


DEFAULTS = SharedIdentitySettings()


def shared_identities(
    context: Context, settings: SharedIdentitySettings = DEFAULTS
) -> pl.DataFrame:
    """A finding for each hull, about the farthest other one, which may lie outside the area."""
    own, hulls = context.legs.fixes, context.fleet.tracks
    sharing = context.fleet.vessels["shared_identity"].to_numpy()
    shared = np.flatnonzero(sharing[own.vessel])
    start, end = own.start[shared], own.end[shared]
    pairs = overlaps((own.vessel[shared], start, end), (hulls.vessel, hulls.start, hulls.end))
    worst = np.zeros(len(shared), np.int64)
    metres, minutes = np.zeros((2, len(shared)))
    for i, hull in sorted(zip(*pairs, strict=True)):
        if hull == context.fleet_track[shared[i]]:
            continue
        ours, theirs = own.offsets[shared[i] :][:2], hulls.offsets[hull:][:2]
        our_time, their_time = own.time[slice(*ours)], hulls.time[slice(*theirs)]
        a, b = np.add(_closest_in_time(our_time, their_time), (ours[0], theirs[0]))
        apart = distance(own.lon[a], own.lat[a], hulls.lon[b], hulls.lat[b])
        if apart >= metres[i]:
            worst[i], metres[i] = a, apart
            minutes[i] = (min(end[i], their_time[-1]) - max(start[i], their_time[0])) / MINUTE
    return context.findings(
        "shared_identity",
        (settings.min_strength + tapered(minutes / settings.long_minutes) / 4) * (metres > 0),
        (own.offsets[shared], worst, own.offsets[shared + 1] - 1),
        lambda i: (
            f"another ship, {length(metres[i])} away, sent the same MMSI for {duration(minutes[i])}"
        ),
    )


def _closest_in_time(ours: Floats, theirs: Floats) -> tuple[int, int]:
    """A fix of each of two overlapping tracks. Only the overlap is looked at."""
    first, beyond = np.searchsorted(ours, theirs[[0, -1]])
    first = max(first - 1, 0)
    ours = ours[first : beyond + 1]
    following = np.searchsorted(theirs, ours).clip(max=len(theirs) - 1)
    best = np.abs(theirs[following] - ours).argmin()
    return int(first + best), int(following[best])
