"""Where ships stayed in one place, where they moved, and where they were lost.

The step from each fix to the next is STOPPED, MOVING or UNKNOWN. A run of stopped steps is a
stop; a run of moving ones is one trip, or several if the ship turns back.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, kernel
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE, distance, within, wrap
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.segmentation import (
    DEPARTURE_WINDOW,
    SHORTEST_LEG,
    STILL,
    UNDER_WAY,
    Segmentation,
)

States = NDArray[np.int8]
MOVING, STOPPED, UNKNOWN = 0, 1, 2

_LONGEST_SPIKE = 600.0  # seconds; one fix away and back within this is a GPS error


def step_states(tracks: Tracks, settings: Segmentation) -> States:
    """For each fix, what the ship did until the next. After a track's last it is UNKNOWN."""
    states = np.zeros(len(tracks.time), np.int8)
    states[tracks.offsets[1:] - 1] = UNKNOWN
    fixes, s = (tracks.time, tracks.lon, tracks.lat, tracks.offsets, states), settings
    gaps = s.min_speed, s.swing, min(s.short_gap, s.max_gap), s.gap_pace, s.max_gap, s.max_silence
    _mark_gaps(*fixes, *map(float, gaps))
    _mark_halts(*fixes, *map(float, (s.min_speed, s.min_stop, s.wander_radius, s.wander_time)))
    _absorb_short_moves(*fixes, *map(float, (s.min_distance, s.swing, s.shifting_speed)))
    return states


def runs_of(states: States, state: int) -> tuple[Ints, Ints]:
    """The first and the last fix of each run of steps in that state."""
    bounds = np.flatnonzero(np.diff(states == state, prepend=False))
    return bounds[::2].copy(), bounds[1::2].copy()


def stop_table(tracks: Tracks, states: States) -> pl.DataFrame:
    """A row for each run of stopped steps; see `Fleet.stops`."""
    first, last = runs_of(states, STOPPED)
    lon, lat = np.empty((2, len(first)))
    _centres(tracks.time, tracks.lon, tracks.lat, first, last, lon, lat)
    return pl.DataFrame(
        {
            "track": np.searchsorted(tracks.offsets, first, "right") - 1,
            "first": first,
            "last": last,
            "start": tracks.time[first],
            "end": tracks.time[last],
            "lon": lon,
            "lat": lat,
            "complete": (states[first - 1] == MOVING) & (states[last] == MOVING),
        }
    )


@kernel
def _knots_beside(time: Floats, lon: Floats, lat: Floats, i: int, limit: int, most: float) -> float:
    """The speed made good from fix `i` towards `limit`; NaN with no fix within `most` seconds."""
    j, step = i, 1 if limit > i else -1
    while j != limit and abs(time[j] - time[i]) < SHORTEST_LEG:
        if abs(time[j + step] - time[i]) > most:
            break
        j += step
    return distance(lon[i], lat[i], lon[j], lat[j]) / abs(time[j] - time[i]) / KNOT


@kernel
def _mark_gaps(
    time: Floats,
    lon: Floats,
    lat: Floats,
    offsets: Ints,
    states: States,
    min_speed: float,
    swing: float,
    short_gap: float,
    gap_pace: float,
    max_gap: float,
    max_silence: float,
) -> None:
    for track in range(len(offsets) - 1):
        first, last = offsets[track], offsets[track + 1] - 1
        for i in range(first, last):
            seconds = time[i + 1] - time[i]
            if seconds <= short_gap:
                continue
            metres = distance(lon[i], lat[i], lon[i + 1], lat[i + 1])
            knots = metres / seconds / KNOT
            before = _knots_beside(time, lon, lat, i, first, short_gap)
            after = _knots_beside(time, lon, lat, i + 1, last, short_gap)
            if knots < min_speed:
                # Under way on both sides, it may as well have left coverage and come back.
                passing = before >= UNDER_WAY and after >= UNDER_WAY
                stayed = metres <= swing / 2 and seconds <= max_silence and not passing
                states[i] = STOPPED if stayed else UNKNOWN
            else:
                pace = max(UNDER_WAY, gap_pace * np.fmin(before, after))
                states[i] = MOVING if knots >= pace and seconds <= max_gap else UNKNOWN


@kernel
def _mark_halts(
    time: Floats,
    lon: Floats,
    lat: Floats,
    offsets: Ints,
    states: States,
    min_speed: float,
    min_stop: float,
    wander_radius: float,
    wander_time: float,
) -> None:
    farthest = 2 * wander_radius * max(1.0, min_speed / STILL)
    for track in range(len(offsets) - 1):
        first, last = offsets[track], offsets[track + 1] - 1
        j = marked = first
        for i in range(first, last):
            j = max(j, i + 1)
            while time[j] - time[i] < min_stop and states[j] != UNKNOWN:
                j += 1
            seconds = time[j] - time[i]
            if states[i] == UNKNOWN or seconds < min_stop:
                continue
            reach, middle = min(min_speed * KNOT * seconds, farthest), (i + j) // 2
            if abs(lat[j] - lat[i]) * METRES_PER_DEGREE > reach:
                continue
            # A ship that turns round also ends where it began, but is elsewhere in between.
            if within(lon[i], lat[i], lon[j], lat[j], reach) and within(
                lon[i], lat[i], lon[middle], lat[middle], reach
            ):
                for k in range(max(i, marked), j):
                    states[k] = STOPPED
                marked = j
        i = first
        while i < last:
            j = i
            while (
                states[j] == MOVING
                and time[j] - time[i] < wander_time
                and abs(lat[j + 1] - lat[i]) * METRES_PER_DEGREE <= wander_radius
                and within(lon[i], lat[i], lon[j + 1], lat[j + 1], wander_radius)
            ):
                j += 1
            if j > i and time[j] - time[i] >= wander_time:
                for k in range(i, j):
                    states[k] = STOPPED
                i = j
            else:
                i += 1


@kernel
def _absorb_short_moves(
    time: Floats,
    lon: Floats,
    lat: Floats,
    offsets: Ints,
    states: States,
    min_distance: float,
    swing: float,
    shifting_speed: float,
) -> None:
    """A move that is no trip becomes part of the stop beside it, or else UNKNOWN."""
    for track in range(len(offsets) - 1):
        i, last = offsets[track], offsets[track + 1] - 1
        while i < last:
            if states[i] != MOVING:
                i += 1
                continue
            j = leg = i
            away, farthest, got_going, is_trip = 0, 0.0, False, False
            while states[j] == MOVING and not is_trip and time[j] - time[i] < DEPARTURE_WINDOW:
                j += 1
                metres = distance(lon[i], lat[i], lon[j], lat[j])
                away, farthest = away + (metres >= min_distance), max(farthest, metres)
                if time[j] - time[leg] >= SHORTEST_LEG or states[j] != MOVING:
                    reach = shifting_speed * KNOT * max(time[j] - time[leg], SHORTEST_LEG)
                    got_going = got_going or not within(lon[leg], lat[leg], lon[j], lat[j], reach)
                    leg = j
                if away and (got_going or farthest >= swing):
                    if metres >= min_distance:
                        slow = time[j] - time[j - 1] > _LONGEST_SPIKE
                        is_trip = away > 1 or states[j] != MOVING or slow
                    else:
                        is_trip = time[j] - time[j - 2] > _LONGEST_SPIKE
            if is_trip:
                while states[j] == MOVING:
                    j += 1
            else:
                at_stop = states[j] != UNKNOWN or (i > 0 and states[i - 1] == STOPPED)
                for k in range(i, j):
                    states[k] = STOPPED if at_stop else UNKNOWN
            i = j


@kernel
def _centres(
    time: Floats, lon: Floats, lat: Floats, first: Ints, last: Ints, lons: Floats, lats: Floats
) -> None:
    for stop in range(len(first)):
        a, b = first[stop], last[stop]
        east = north = 0.0
        for i in range(a, b):
            east += wrap(lon[i] - lon[a]) * (time[i + 1] - time[i])
            north += (lat[i] - lat[a]) * (time[i + 1] - time[i])
        lons[stop] = wrap(lon[a] + east / (time[b] - time[a]))
        lats[stop] = lat[a] + north / (time[b] - time[a])
