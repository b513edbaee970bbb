"""Speeding along a lane."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.unusual_speed import unusual_speed


@dataclass(frozen=True)
class FastSettings:
    times_high: float = 1.2  # the speed that 5% of the traffic there exceeds
    times_usual: float = 1.4  # the median speed there
    passage_knots: float = 22.0  # never fast at sea, unless for the ship's own type
    marked_excess: float = 0.25  # a leg counts in full at this share above the limit
    alarming_minutes: float = 11.0


DEFAULTS = FastSettings()


def fast(lanes: Lanes, settings: FastSettings = DEFAULTS) -> pl.DataFrame:
    _, usual, high = lanes.speeds[0].T
    limit = np.maximum(settings.times_high * high, settings.times_usual * usual)
    # Offshore, an ordinary passage speed is not fast for crossing a route made by trawlers.
    unlike = np.flatnonzero((lanes.knots > limit) & ~lanes.speeds[1])
    limit[unlike] = np.maximum(
        limit[unlike], settings.passage_knots * lanes.context.at_sea(lanes.near[unlike])
    )
    return unusual_speed(
        lanes, "fast", lanes.knots / limit, settings.marked_excess, settings.alarming_minutes
    )
