"""Crawling along a lane."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.unusual_speed import unusual_speed
from wakeline.compiled import Floats
from wakeline.tracks.segmentation import STILL


@dataclass(frozen=True)
class SlowSettings:
    share_of_low: float = 0.6  # of the speed that 95% of the traffic there exceeds
    share_of_usual: float = 0.4  # of the median speed there
    share_of_own: float = 0.62  # of the ship's own pace in lanes
    marked_excess: float = 0.5  # a leg counts in full once the limit is this share above its speed
    alarming_minutes: float = 11.0


DEFAULTS = SlowSettings()


def slow(lanes: Lanes, settings: SlowSettings = DEFAULTS) -> pl.DataFrame:
    """Far slower than the place's traffic, or slower than most and well below its own pace."""
    low, usual, _ = lanes.speeds[0].T
    crawl = np.minimum(settings.share_of_low * low, settings.share_of_usual * usual)
    limit = np.maximum(crawl, np.minimum(low, settings.share_of_own * _cruising(lanes)))
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = np.where(lanes.knots >= STILL, limit / lanes.knots, 0)
    return unusual_speed(lanes, "slow", excess, settings.marked_excess, settings.alarming_minutes)


def _cruising(lanes: Lanes) -> Floats:
    """The speed at which each leg's ship covers its distance in lanes, scaled to the place."""
    legs, usual = lanes.context.legs, lanes.speeds[0][:, 1]
    track = legs.track[lanes.near]
    metres = legs.metres[lanes.near] * (lanes.following & (usual > 0))
    pace = np.bincount(track, metres * np.nan_to_num(lanes.knots / usual))
    return np.asarray((pace / np.maximum(np.bincount(track, metres), 1))[track] * usual)
