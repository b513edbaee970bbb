"""Stopping all at once, seen from the track alone."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import duration
from wakeline.compiled import Floats, Ints

_CRUISING, _STOPPED = 7.0, 1.0  # knots
_HARD_BRAKING = 4.0 / MINUTE  # knots a second; a crash stop of a large ship makes about a third


def sudden_stops(context: Context) -> pl.DataFrame:
    """Losing all speed faster than engines can take it off, by the ship's report or its positions.

    The report is read unthinned, since a grounding is over in seconds.
    """
    tracks, legs = context.fleet.tracks, context.legs
    middles = legs.fixes.time + legs.seconds / 2
    found = pl.concat(
        [
            _sudden_stops(context, tracks.time, tracks.sog, tracks.offsets),
            _sudden_stops(context, middles, legs.knots, legs.fixes.offsets),
        ]
    )
    return found.sort("strength", "explanation").unique(["track", "end"], keep="last")


def _sudden_stops(context: Context, time: Floats, knots: Floats, offsets: Ints) -> pl.DataFrame:
    legs, stops = context.legs, context.stops
    halted = 1 + np.flatnonzero((knots[1:] <= _STOPPED) & (knots[:-1] > _STOPPED))
    fast = np.append(-1, np.flatnonzero(knots >= _CRUISING))
    was_fast = fast[np.searchsorted(fast, halted) - 1]
    track = np.searchsorted(offsets, halted, "right") - 1
    seconds = time[halted] - time[was_fast]
    abrupt = (was_fast >= offsets[track]) & (seconds <= 6 * MINUTE) & (len(stops.members) > 0)
    halted, was_fast, track, seconds = (each[abrupt] for each in (halted, was_fast, track, seconds))

    # The positions must show the ship lying still for some minutes afterwards.
    fix = legs.at(track, time[halted])
    stop = np.minimum(np.searchsorted(stops.last, fix, "right"), len(stops.last) - 1)
    first, last = stops.first[stop], stops.last[stop]
    stayed = (legs.fixes.time[last] - time[halted]) / MINUTE
    stayed *= (legs.track[last] == track) & (legs.fixes.time[first] <= time[halted] + 4 * MINUTE)

    worst = np.maximum(fix, first)
    braking = (knots[was_fast] - knots[halted]) / np.maximum(seconds, 5)
    approach = context.speed_over(worst, -20 * MINUTE)
    inshore = 0.5 * ramp(approach / knots[was_fast], 0.8, 0.9) * ramp(stayed, 180, 120)
    strength = tapered(braking / _HARD_BRAKING) * ramp(stayed, 2, 4)
    strength *= np.where(context.at_sea(worst), 1, inshore) * context.steadiness_at_sea(worst)
    strength *= np.maximum(*(context.type_weight(at, 0.8, passenger=0.5) for at in (worst, last)))
    made_way = context.speed_over(worst, -4 * MINUTE) > _STOPPED
    return context.findings(
        "sudden_stop",
        strength,
        (np.maximum(worst - 1, legs.fixes.offsets[track]), worst, last),
        lambda i: (
            f"speed fell from {knots[was_fast[i]]:.1f} to {knots[halted[i]]:.1f} kn in "
            f"{duration(seconds[i] / MINUTE)}, "
            + (
                f"and it lay still for {duration(stayed[i])}"
                if made_way[i]
                else "but its positions show no movement before: suspect the speed sensor"
            )
        ),
    )
