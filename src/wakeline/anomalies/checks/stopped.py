"""Lying still in a lane."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import duration
from wakeline.tracks.segmentation import STILL

_ANCHORED_OR_MOORED = (1, 5)


@dataclass(frozen=True)
class StoppedSettings:
    still_knots: float = STILL
    creeping_knots: float = 1.5  # a ship this slow that is not going along the lane has stopped
    min_traffic_knots: float = 3.0  # the usual speed of the place
    alarming_minutes: float = 4.0
    inshore_minutes: tuple[float, float] = (120, 45)  # counts not at all, and in full


DEFAULTS = StoppedSettings()


def stopped(lanes: Lanes, settings: StoppedSettings = DEFAULTS) -> pl.DataFrame:
    """Lying still in a corridor where traffic moves and others do not stop."""
    context = lanes.context
    usual = lanes.speeds[0][:, 1]
    idle = (lanes.knots < settings.still_knots) | (
        (lanes.knots < settings.creeping_knots) & (lanes.along < 0.5)
    )
    chosen = np.flatnonzero(idle & lanes.in_or_at_edge)
    chosen = chosen[usual[chosen] >= settings.min_traffic_knots]
    weight = (
        lanes.evidence(chosen) * lanes.alignment(chosen) * lanes.rarely_stopped(lanes.rows[chosen])
    )
    spells = lanes.spells(chosen, 10 * MINUTE)
    peak = chosen[spells.peak(-lanes.knots[chosen])]
    worst, minutes = lanes.near[peak], spells.minutes()
    # Near land, a long stay or one at the corridor's edge is a berth that nobody else used.
    inshore = (
        0.5
        * ramp(minutes, *settings.inshore_minutes)
        * ramp(lanes.outside[peak] / lanes.width[peak], -0.1, -0.5)
    )
    passing = np.maximum(lanes.on_passage(spells.first, -1.5), lanes.on_passage(spells.last, 1.5))
    made_fast = np.where(np.isin(context.legs.fixes.nav_status[worst], _ANCHORED_OR_MOORED), 0.3, 1)
    strength = (
        tapered(minutes / settings.alarming_minutes)
        * spells.mean(weight)
        * ramp(spells.sizes, 0, 2)
    )
    strength *= context.inshore_weight(worst, inshore * passing * made_fast) * lanes.steadiness(
        worst
    )
    strength *= context.type_weight(worst, 1, passenger=0.7) * np.maximum(
        passing, context.type_weight(worst, 0.2)
    )
    return context.findings(
        "stopped",
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"stopped for {duration(minutes[i])} on {lanes.route_of(peak[i])}, where traffic "
            f"makes {usual[peak[i]]:.1f} kn"
        ),
    )
