"""Stopping all at once, seen from the track alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.stop_places import stops_around
from wakeline.anomalies.words import duration
from wakeline.compiled import Floats, Ints


@dataclass(frozen=True)
class SuddenStopSettings:
    cruising_knots: float = 7.0
    stopped_knots: float = 1.0
    max_minutes: float = 6.0  # from the one to the other
    alarming_knots_per_minute: float = 4.0  # a large ship's crash stop makes about a third of this
    still_minutes: tuple[float, float] = (2, 4)  # afterwards: counts not at all, and in full


DEFAULTS = SuddenStopSettings()


def sudden_stops(context: Context, settings: SuddenStopSettings = DEFAULTS) -> pl.DataFrame:
    """Losing all speed faster than engines can take it off, by the ship's report or its positions.

    The report is read unthinned, since a grounding is over in seconds.
    """
    tracks, legs = context.tracks, context.legs
    middles = legs.fixes.time + legs.seconds / 2
    found = pl.concat(
        [
            _sudden_stops(context, tracks.time, tracks.sog, tracks.offsets, settings),
            _sudden_stops(context, middles, legs.knots, legs.fixes.offsets, settings),
        ]
    )
    return found.sort("strength", "explanation").unique(["track", "end"], keep="last")


def excuse_usual_stops(findings: pl.DataFrame, stop_counts: pl.DataFrame) -> pl.DataFrame:
    """Weaken sudden stops at places where other ships stop, or this one does again and again."""
    sudden = (findings["reason"] == "sudden_stop").to_numpy()
    stops = np.ones(len(findings))
    stops[sudden] = np.maximum(stops_around(stop_counts, findings.filter(sudden)), 1)
    return findings.with_columns(strength=findings["strength"] / stops**1.5)


def _sudden_stops(
    context: Context, time: Floats, knots: Floats, offsets: Ints, settings: SuddenStopSettings
) -> pl.DataFrame:
    legs, stops = context.legs, context.stops
    slowed = 1 + np.flatnonzero(
        (knots[1:] <= settings.stopped_knots) & (knots[:-1] > settings.stopped_knots)
    )
    fast = np.append(-1, np.flatnonzero(knots >= settings.cruising_knots))
    was_fast = fast[np.searchsorted(fast, slowed) - 1]
    track = np.searchsorted(offsets, slowed, "right") - 1
    seconds = time[slowed] - time[was_fast]
    abrupt = (
        (was_fast >= offsets[track])
        & (seconds <= settings.max_minutes * MINUTE)
        & (len(stops.first) > 0)
    )
    slowed, was_fast, track, seconds = (each[abrupt] for each in (slowed, was_fast, track, seconds))

    # The positions must show the ship lying still for some minutes afterwards.
    fix = legs.at(track, time[slowed])
    stop = np.minimum(np.searchsorted(stops.last, fix, "right"), len(stops.last) - 1)
    first, last = stops.first[stop], stops.last[stop]
    stayed = (stops.end[stop] - time[slowed]) / MINUTE
    stayed *= (legs.track[last] == track) & (stops.start[stop] <= time[slowed] + 4 * MINUTE)

    worst = np.maximum(fix, first)
    braking = (knots[was_fast] - knots[slowed]) / np.maximum(seconds, 5)
    approach = context.speed_over(worst, -20 * MINUTE)
    inshore = 0.5 * ramp(approach / knots[was_fast], 0.8, 0.9) * ramp(stayed, 180, 120)
    strength = tapered(braking * MINUTE / settings.alarming_knots_per_minute)
    strength *= ramp(stayed, *settings.still_minutes)
    strength *= np.where(context.at_sea(worst), 1, inshore) * context.steadiness_at_sea(worst)
    strength *= np.maximum(*(context.type_weight(at, 0.8, passenger=0.5) for at in (worst, last)))
    made_way = context.speed_over(worst, -4 * MINUTE) > settings.stopped_knots
    return context.findings(
        "sudden_stop",
        strength,
        (np.maximum(worst - 1, legs.fixes.offsets[track]), worst, last),
        lambda i: (
            f"speed fell from {knots[was_fast[i]]:.1f} to {knots[slowed[i]]:.1f} kn in "
            f"{duration(seconds[i] / MINUTE)}, "
            + (
                f"and it lay still for {duration(stayed[i])}"
                if made_way[i]
                else "but its positions show no movement before: suspect the speed sensor"
            )
        ),
    )
