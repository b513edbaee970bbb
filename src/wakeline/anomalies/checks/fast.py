"""Speeding along a lane."""

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.unusual_speed import unusual_speed

_PASSAGE_SPEED = 22.0  # knots


def fast(lanes: Lanes) -> pl.DataFrame:
    _, usual, high = lanes.speeds[0].T
    limit = np.maximum(1.2 * high, 1.4 * usual)
    # Offshore, an ordinary passage speed is not fast for crossing a route made by trawlers.
    unlike = np.flatnonzero((lanes.knots > limit) & ~lanes.speeds[1])
    limit[unlike] = np.maximum(
        limit[unlike], _PASSAGE_SPEED * lanes.context.at_sea(lanes.near[unlike])
    )
    return unusual_speed(lanes, "fast", lanes.knots / limit, 0.25)
