"""Sailing against a lane."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scores import ramp, rarity, tapered
from wakeline.anomalies.words import direction, duration
from wakeline.tracks.segmentation import UNDER_WAY

_OTHER_CRAFT = dict.fromkeys(("towing", "other", "sailing", "pleasure", "fishing"), 0.4)


@dataclass(frozen=True)
class WrongWaySettings:
    """A pair is the value at which a leg starts to count, and that at which it counts in full."""

    min_knots: float = UNDER_WAY
    cosine: tuple[float, float] = (-0.88, -0.98)  # of the angle to the lane: 152 and 169 degrees
    same_way_share: tuple[float, float] = (0.05, 0.012)  # of the traffic there
    oncoming_passes: tuple[float, float] = (10, 40)
    alarming_minutes: float = 8.0


DEFAULTS = WrongWaySettings()


def wrong_way(lanes: Lanes, settings: WrongWaySettings = DEFAULTS) -> pl.DataFrame:
    """Sailing against a route, in water where next to nobody else does."""
    context, baseline = lanes.context, lanes.baseline
    against = lanes.along < settings.cosine[0]
    chosen = np.flatnonzero(lanes.inside & against & (lanes.knots >= settings.min_knots))
    weight = lanes.evidence(chosen) * lanes.alignment(chosen)
    weight *= ramp(lanes.along[chosen], *settings.cosine)  # less for crossing on a slant
    chosen, weight = chosen[weight > 0], weight[weight > 0]
    rows, course = lanes.rows[chosen], lanes.course[chosen]
    alike, oncoming = (baseline.passes_around(rows, course + turn) for turn in (0, 180))
    # The ship's own votes may be among them, in up to four of the nine cells.
    weight *= rarity(alike - 4, oncoming, *settings.same_way_share)
    weight *= ramp(oncoming, *settings.oncoming_passes)
    chosen, weight = chosen[weight > 0], weight[weight > 0]
    spells = lanes.spells(chosen, 10 * MINUTE)
    peak = chosen[spells.peak(weight * -lanes.along[chosen])]
    worst, minutes = lanes.near[peak], spells.minutes()
    strength = tapered(spells.minutes(weight) / settings.alarming_minutes) * ramp(
        spells.sizes, 0, 2
    )
    strength *= context.type_weight(
        worst, 1, excuse_work=True, passenger=1, **_OTHER_CRAFT
    ) * lanes.steadiness(worst)
    strength *= context.inshore_weight(worst, 0.6)
    runs = lanes.route_map.stations.bearing[lanes.station[peak]]
    return context.findings(
        "wrong_way",
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"heading {direction(lanes.course[peak[i]])} for {duration(minutes[i])} in a lane "
            f"that runs {direction(runs[i])} ({lanes.route_of(peak[i])})"
        ),
    )
