"""Crawling along a lane."""

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.unusual_speed import unusual_speed
from wakeline.compiled import Floats
from wakeline.tracks.legs import STILL


def slow(lanes: Lanes) -> pl.DataFrame:
    """Far slower than the place's traffic, or slower than most and well below its own pace."""
    low, usual, _ = lanes.speeds[0].T
    limit = np.maximum(np.minimum(0.6 * low, 0.4 * usual), np.minimum(low, 0.62 * _cruising(lanes)))
    with np.errstate(divide="ignore"):
        excess = limit / lanes.knots
    return unusual_speed(lanes, "slow", np.where(lanes.knots >= STILL, excess, 0), 0.5)


def _cruising(lanes: Lanes) -> Floats:
    """The speed at which each leg's ship covers its distance in lanes, scaled to the place."""
    legs, usual = lanes.context.legs, lanes.speeds[0][:, 1]
    track = legs.track[lanes.near]
    metres = legs.metres[lanes.near] * (lanes.following & (usual > 0))
    pace = np.bincount(track, metres * np.nan_to_num(lanes.knots / usual))
    return np.asarray((pace / np.maximum(np.bincount(track, metres), 1))[track] * usual)
