"""The segments of a vessel's track that a model sees: windows, hours at rest and days."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.sphere import METRES_PER_DEGREE
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS, Cutting, cut
from wakeline.tracks.motion import fill_motion
from wakeline.tracks.segmentation import SEGMENTATION
from wakeline.tracks.stops import MOVING, STOPPED, States, runs_of, step_states
from wakeline.vessels.augmentation import Augmentation

_REST_HOURS = Cutting(
    "rest hours", derive_motion=False, period=3600.0, max_gap=3600.0, min_points=3
)
_REST_HOURS_PER_VESSEL = 6  # further hours at the same berth add nothing
_DAY, _DAY_INTERVAL = 86_400.0, 300.0  # seconds
_FEW_FIXES = 288  # as many as a day holds


def window_cutting(min_points: int | None, base: Cutting) -> Cutting:
    """`base`, or else windows of at least `min_points`, however seldom the vessel reports."""
    if min_points is None:
        return base
    return replace(base, min_points=min_points, fewest_points=min_points)


# The paper's windows, except that a vessel heard seldom needs 15 minutes under way, not 15 fixes.
ANY_RATE_WINDOWS = replace(WINDOWS, follow_rate=True, fewest_points=2)


def training_days(tracks: Tracks) -> Tracks:
    """UTC days with one fix a minute at most, stopped ones included: what training samples."""
    thinned = Augmentation(every=60).apply(tracks.keep(~np.isnan(tracks.sog)))
    return _split(thinned, thinned.time // _DAY)


def outside_stops(windows: Tracks, tracks: Tracks, states: States) -> Tracks:
    """Without the windows that lie within a stop: swinging at anchor is not being under way."""
    first, last = runs_of(states, STOPPED)
    vessel = tracks.vessel[np.searchsorted(tracks.offsets, first, "right") - 1]
    stop = _containing(vessel, tracks.time[first], windows)
    return windows.take(np.append(tracks.time[last], -np.inf)[stop] < windows.end)


def days(tracks: Tracks, windows: Tracks | None = None) -> Tracks:
    """Each 24 hours from a track's first fix, if it moved or has one of the `windows` in them.

    They have a fix every five minutes. A track that was heard too seldom to be seen moving within
    a day, and yet got somewhere, is one segment.
    """
    thinned = Augmentation(every=_DAY_INTERVAL).apply(tracks)
    thinned = fill_motion(thinned, cog_wanted=np.zeros(len(thinned.time), bool))
    track = thinned.track_of_point
    day = (thinned.time - thinned.start[track]) // _DAY
    each = _split(thinned, day)
    moved = _moved(each)
    if windows is not None:
        moved[_containing(each.vessel, each.start, windows)] = True
    moved &= each.sizes > 1
    owner = track[each.offsets[:-1]]
    seldom = (np.bincount(owner, moved, len(thinned)) == 0) & (thinned.sizes <= _FEW_FIXES)
    if not (seldom := seldom & (extents(thinned) >= SEGMENTATION.swing)).any():
        return each.take(moved)
    return _split(thinned, day * ~seldom[track]).take(
        (moved | seldom[owner])[~seldom[owner] | (np.diff(owner, prepend=-1) != 0)]
    )


def _containing(vessel: Ints, start: Floats, windows: Tracks) -> Ints:
    """For each window, the last period of its vessel to start no later than it does, or -1."""
    periods = pl.DataFrame({"vessel": vessel, "start": start}).with_row_index().sort("start")
    wanted = pl.DataFrame({"vessel": windows.vessel, "start": windows.start})
    found = (
        wanted.with_row_index("window")
        .sort("start")
        .join_asof(periods, on="start", by="vessel", check_sortedness=False)
    )
    return found.sort("window")["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def _split(tracks: Tracks, day: Floats) -> Tracks:
    starts = np.diff(day, prepend=np.nan) != 0
    starts[tracks.offsets[:-1]] = True
    offsets = np.append(np.flatnonzero(starts), len(starts))
    return replace(tracks, offsets=offsets, vessel=tracks.vessel[tracks.track_of_point[starts]])


def _moved(segments: Tracks) -> Mask:
    states = step_states(segments, SEGMENTATION)
    stopped = (states == STOPPED) | np.roll(states == STOPPED, 1)
    going = (states == MOVING) | (~stopped & (segments.sog >= SEGMENTATION.shifting_speed))
    return np.asarray(
        np.logical_or.reduceat(going, segments.offsets[:-1])
        | (extents(segments) >= 2 * SEGMENTATION.swing)
    )


def extents(segments: Tracks) -> Floats:
    """Metres across the box around each."""
    first = segments.offsets[:-1]
    east = wrapped(segments.lon - np.repeat(segments.lon[first], segments.sizes))
    width, height = (
        np.maximum.reduceat(axis, first) - np.minimum.reduceat(axis, first)
        for axis in (east, segments.lat)
    )
    parallel = np.cos(np.radians(segments.lat[first]))
    return np.asarray(np.hypot(width * parallel, height) * METRES_PER_DEGREE)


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
