"""What the checks for slow and fast ships share."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import HOUR, MINUTE
from wakeline.anomalies.lanes import ALIGNED, Lanes
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import duration
from wakeline.compiled import Floats


def unusual_speed(
    lanes: Lanes, reason: str, excess: Floats, marked: float, alarming_minutes: float
) -> pl.DataFrame:
    """`excess` is over 1 beyond the limit; a leg counts in full when it is `marked` more."""
    context, (speeds, own_type) = lanes.context, lanes.speeds
    chosen = np.flatnonzero((excess > 1) & lanes.in_or_at_edge & (np.abs(lanes.along) >= ALIGNED))
    weight = np.minimum((excess[chosen] - 1) / marked, 3) * lanes.evidence(chosen)
    weight *= lanes.alignment(chosen)
    if reason == "slow":
        weight *= lanes.rarely_stopped(lanes.rows[chosen])
    spells = lanes.spells(chosen, 6 * MINUTE)
    peak = chosen[spells.peak(weight)]
    worst, minutes, knots = lanes.near[peak], spells.minutes(), spells.mean(lanes.knots[chosen])
    strength = tapered(spells.minutes(weight) / alarming_minutes) * ramp(spells.sizes, 0, 3)
    # Tugs and yachts keep speeds of their own, so only their own kind is a measure for them.
    kind = context.type_weight(worst, 1, passenger=0.6)
    strength *= np.maximum(kind, 0.4 * own_type[peak]) * lanes.steadiness(worst)
    # Inshore, a crawl that begins or ends at rest is unberthing or berthing.
    around = context.speed_over(spells.first, -HOUR), context.speed_over(spells.last, HOUR)
    strength *= context.inshore_weight(
        worst, 0.45 * (0.3 + 0.7 * ramp(np.minimum(*around), 0.5, 1.5))
    )
    return context.findings(
        reason,
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"{knots[i]:.1f} kn for {duration(minutes[i])} on {lanes.route_of(peak[i])}, where "
            f"{'ships of its type' if own_type[peak[i]] else 'most ships'} make "
            f"{speeds[peak[i], 0]:.1f} to {speeds[peak[i], 2]:.1f} kn"
        ),
    )
