"""Turning back from a route."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import direction, length
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import bearings


@dataclass(frozen=True)
class UTurnSettings:
    max_run_m: float = 15_000.0  # how far the runs into and out of the turn are followed
    alarming_run_m: float = 1200.0  # the shorter of the two
    turn_degrees: tuple[float, float] = (125, 155)  # counts not at all, and in full
    routine_hours: float = 48.0  # either side, within which other turns make this one routine


DEFAULTS = UTurnSettings()


def u_turns(lanes: Lanes, settings: UTurnSettings = DEFAULTS) -> pl.DataFrame:
    """Turning back from a route, where other ships do not."""
    context, legs = lanes.context, lanes.context.legs
    lon, lat, turns = legs.fixes.lon, legs.fixes.lat, legs.turning_points
    # The runs in and out end at the neighbouring turns, or `max_run_m` away.
    entry = np.maximum(legs.shift(turns, legs.log, -settings.max_run_m), np.append(0, turns)[:-1])
    way_out = np.minimum(
        legs.shift(turns, legs.log, settings.max_run_m), np.append(turns, len(lon))[1:]
    )
    run_in, run_out = context.apart(entry, turns), context.apart(turns, way_out)
    before = bearings(lon[entry], lat[entry], lon[turns], lat[turns])
    after = bearings(lon[turns], lat[turns], lon[way_out], lat[way_out])
    # A wide turn shows in the courses at the far ends of those runs.
    far = legs.course[entry], legs.course[np.maximum(way_out - 1, turns)]
    wide = (angle_between(*far) > angle_between(before, after)) & (
        np.minimum(run_in, run_out) > 8000
    )
    before, after = np.where(wide, far, (before, after))
    rows = lanes.baseline.rows(lon[turns], lat[turns])

    strength = 1.5 * tapered(np.minimum(run_in, run_out) / settings.alarming_run_m)
    strength *= ramp(angle_between(before, after), *settings.turn_degrees) * (rows >= 0)
    strength *= ramp(np.minimum(legs.seconds[turns], legs.seconds[turns - 1]), 3600, 1800)
    strength *= ramp(context.speed_over(turns, 30 * MINUTE), 1, 2) * lanes.on_passage(turns, -0.75)
    # A few reports stamped with the wrong time can look like a turn.
    strength *= ramp(way_out - turns, 1, 4)
    strength *= lanes.rarely_stopped(rows) * ramp(lanes.baseline.busy[rows], 1, 8)
    strength *= context.type_weight(turns, 1, passenger=0.7) * lanes.steadiness(turns)
    # Inshore, a ship that stopped as it turned was calling at a berth.
    earlier, later = (legs.shift(turns, legs.clock, by * MINUTE) for by in (-15, 15))
    stops = np.searchsorted(context.stops.first, later) - np.searchsorted(
        context.stops.last, earlier, "right"
    )
    strength *= context.inshore_weight(turns, np.where(stops > 0, 0.0, 0.4))
    # Going out and back time and again is a ferry's or a pilot boat's job.
    strength *= context.steadiness(turns, turns, hours=settings.routine_hours)
    return context.findings(
        "u_turn",
        strength,
        (legs.shift(turns, legs.clock, -5 * MINUTE), turns, way_out),
        lambda i: (
            f"turned from {direction(before[i])} to {direction(after[i])} and went back at least "
            f"{length(run_out[i])}, where traffic carries on"
        ),
    )
