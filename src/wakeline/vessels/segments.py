"""The segments of a vessel's track that a model sees: windows under way and hours at rest."""

from dataclasses import replace

import numpy as np

from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS, Cutting, cut
from wakeline.vessels.augmentation import Augmentation

_REST_HOURS = Cutting(
    "rest hours", derive_motion=False, period=3600.0, max_gap=3600.0, min_points=3
)
_REST_HOURS_PER_VESSEL = 6  # further hours at the same berth add nothing


def window_cutting(min_points: int | None, base: Cutting) -> Cutting:
    """`base`, or else windows of at least `min_points`, however seldom the vessel reports."""
    if min_points is None:
        return base
    return replace(base, min_points=min_points, fewest_points=min_points)


# The paper's windows, except that a vessel heard seldom needs 15 minutes under way, not 15 fixes.
ANY_RATE_WINDOWS = replace(WINDOWS, follow_rate=True, fewest_points=2)


def days(tracks: Tracks) -> Tracks:
    """UTC days with one fix a minute at most, stopped ones included: what training samples."""
    thinned = Augmentation(every=60).apply(tracks.keep(~np.isnan(tracks.sog)))
    starts = np.diff(thinned.time // 86_400, prepend=np.nan) != 0
    starts[thinned.offsets[:-1]] = True
    offsets = np.append(np.flatnonzero(starts), len(starts))
    return replace(thinned, offsets=offsets, vessel=thinned.vessel[thinned.track_of_point[starts]])


def rest_hours(tracks: Tracks) -> Tracks:
    """A few clock hours of each vessel's stopped fixes, which windows leave out."""
    stopped = tracks.keep(tracks.sog < WINDOWS.min_speed)
    hours, _ = cut(replace(stopped, cog=np.nan_to_num(stopped.cog)), _REST_HOURS)
    return spread(hours, _REST_HOURS_PER_VESSEL)


def spread(segments: Tracks, most: int) -> Tracks:
    """At most so many of each vessel's segments, evenly spaced. Vessels must be in order."""
    count = np.bincount(segments.vessel)[segments.vessel]
    rank = np.arange(len(segments)) - np.searchsorted(segments.vessel, segments.vessel)
    return segments.take(rank * most // count != (rank - 1) * most // count)
