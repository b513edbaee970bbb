"""One MMSI in two places at once."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.scores import tapered
from wakeline.anomalies.words import duration, length
from wakeline.geo.sphere import distances
from wakeline.tracks.arrays import Tracks


def shared_identities(context: Context, everywhere: Tracks) -> pl.DataFrame:
    """A finding for each hull. `everywhere` includes the hulls outside the area."""
    tracks, legs = context.fleet.tracks, context.legs
    shared = np.flatnonzero(context.fleet.vessels["shared_identity"].to_numpy()[tracks.vessel])
    worst = np.zeros(len(shared), np.int64)
    metres, minutes = np.zeros((2, len(shared)))
    for i, track in enumerate(shared):
        hulls = everywhere.take(everywhere.vessel == tracks.vessel[track])
        own = np.arange(*legs.fixes.offsets[track : track + 2])
        time = legs.fixes.time[own]
        for other in (hulls.take([hull]) for hull in range(len(hulls))):
            nearest = np.searchsorted(other.time, time).clip(max=len(other.time) - 1)
            apart = distances(
                legs.fixes.lon[own], legs.fixes.lat[own], other.lon[nearest], other.lat[nearest]
            )
            closest_in_time = np.abs(other.time[nearest] - time).argmin()
            if apart[closest_in_time] >= metres[i]:
                worst[i], metres[i] = own[closest_in_time], apart[closest_in_time]
                overlap = min(time[-1], other.time[-1]) - max(time[0], other.time[0])
                minutes[i] = max(overlap, 0) / MINUTE
    return context.findings(
        "shared_identity",
        (1.5 + tapered(minutes / 10) / 4) * (metres > 0),
        (legs.fixes.offsets[shared], worst, legs.fixes.offsets[shared + 1] - 1),
        lambda i: (
            f"another ship, {length(metres[i])} away, sent the same MMSI for {duration(minutes[i])}"
        ),
    )
