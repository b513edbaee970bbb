"""The probability that a fishing boat had gear in the water, at each of its fixes.

A small network, trained on labelled small boats, knows hauling and setting. Two rules take over
for the ways of large boats: towing a trawl, and working grounds far offshore for days.
"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Mask
from wakeline.geo.coastline import shore_distance
from wakeline.learning.inference import OnnxModel
from wakeline.learning.model_file import open_model, save_model
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.segmentation import HOUR, Segmentation
from wakeline.tracks.stops import STOPPED, step_states
from wakeline.vessels.ensemble.features import as_matrix
from wakeline.vessels.fishing.features import (
    HAULING_KNOTS,
    STILL_KNOTS,
    FishingFeatures,
    by_the_minute,
)
from wakeline.vessels.progress import Progress

SHIPPED = Path(__file__).parents[2] / "data" / "fishing.model"
_KIND, _GRAPH = "fishing model", "network.onnx"
_DAY = 24 * HOUR

# A trawler spends much of its day at one steady speed, well under the one that it steams at.
_FASTEST_TOW_KNOTS, _FASTEST_TOW_OF_CRUISE = (5.2, 7.0), 0.6
_STEADY_KNOTS = 0.6  # from one fix to the next
_TOWING_OF_WORK, _TOWING_OF_DAY, _TRAWLER_WATCHED_HOURS = 0.6, 0.15, 11.0
_CRUISE_PER_TOW, _SLOWEST_TRAWLER_KNOTS, _FASTEST_TRAWLER_KNOTS = 1.5, 5.5, 13.0
_OFF_TOW_KNOTS, _TOW_STRAIGHTNESS = 0.85, 0.5

# Offshore, a line is set at full speed, so the sign is a day of sailing that gets nowhere.
_OFFSHORE_M, _OFFSHORE_RANGE_M, _OFFSHORE_WATCHED_HOURS = 30_000.0, 5000.0, 20.0
_GROUNDS_MADE_GOOD_KNOTS, _GROUNDS_MOVING_KNOTS, _MOVING_CAP_KNOTS = 3.8, 0.55, 1.5

# Hauling pots is slow enough to be an ordinary stop. At anchor or a berth, a boat stays put longer.
_LYING = Segmentation(
    min_speed=0.05, min_stop=3 * HOUR, wander_time=3 * HOUR, min_distance=0, swing=0
)
_SWINGING_KNOTS, _LYING_KNOTS, _NOWHERE_M = 1.0, 0.25, 150.0
_BERTH_FROM_SHORE_M, _HARBOUR_M = 500.0, 800.0
_SMOOTHING_SECONDS = 300.0
_LONE_FIX_SECONDS = HOUR  # with no other so near, the network has nothing to go on
_LEAST_OF_HOUR = 0.2  # a few slow minutes amid steaming are not fishing


@dataclass(frozen=True)
class FishingDetector:
    network: OnnxModel

    def __call__(self, tracks: Tracks) -> Floats:
        thinned, stands_for = by_the_minute(tracks)
        features = FishingFeatures(thinned)
        logits = self.network(as_matrix(features.columns())).astype(np.float64)
        p = _above(logits[:, 1], logits[:, 0], 1)
        near = (features.progress.seconds > 0) & (features.progress.seconds <= _LONE_FIX_SECONDS)
        p *= near | np.roll(near, -1)
        shore = shore_distance(thinned.lon, thinned.lat)
        for applies, fishing in (_offshore(features, shore), _trawling(features)):
            p += applies * (fishing - p)
        lying = _lying(thinned, features)
        p[lying | _went_nowhere(features) | _in_harbour(features.progress, lying, shore)] = 0
        (smooth,) = features.progress.means(_SMOOTHING_SECONDS, p)
        (hour,) = features.progress.means(HOUR, p > 0.5)
        return np.asarray(np.minimum(smooth, 0.5 * hour / _LEAST_OF_HOUR)[stands_for])

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(path, _KIND, {}, {_GRAPH: self.network.graph})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open_model(path, _KIND) as saved:
            return cls(OnnxModel(saved.members[_GRAPH], batch_size=4096).start())


@cache
def shipped_detector() -> FishingDetector:
    return FishingDetector.load(SHIPPED)


def _trawling(features: FishingFeatures) -> tuple[Floats, Floats]:
    """How surely the boat is a trawler at work, and if so, that it is towing."""
    progress, knots = features.progress, features.knots
    cruise = np.maximum(features.cruise, _SLOWEST_TRAWLER_KNOTS)
    fastest = np.clip(_FASTEST_TOW_OF_CRUISE * cruise, *_FASTEST_TOW_KNOTS)
    in_band = (knots > HAULING_KNOTS) & (knots < fastest)
    slower = (knots > STILL_KNOTS) & (knots <= HAULING_KNOTS)
    towing, hauling, speeds = progress.means(2 * _DAY, in_band, slower, in_band * knots)
    (steady,) = progress.means(_DAY, in_band & (abs(progress.change(knots)) < _STEADY_KNOTS))
    tow_knots = speeds / (towing + 1e-6)
    trawler = (
        _above(towing / (towing + hauling + 0.02), _TOWING_OF_WORK, 0.05)
        * _above(steady, _TOWING_OF_DAY, 0.03)
        * _above(cruise / (tow_knots + 0.1), _CRUISE_PER_TOW, 0.1)
        * _above(_FASTEST_TRAWLER_KNOTS, cruise, 0.3)
        * _above(features.day.seconds / HOUR, _TRAWLER_WATCHED_HOURS, 2)
    )
    at_tow_speed = _above(_OFF_TOW_KNOTS, abs(knots - tow_knots), 0.2)
    straight = _above(features.around["15min"].straightness, _TOW_STRAIGHTNESS, 0.15)
    return trawler, at_tow_speed * straight


def _offshore(features: FishingFeatures, shore: Floats) -> tuple[Floats, Floats]:
    """How surely the boat is out for days, and if so, that it is working its grounds."""
    day = features.day
    log_shore, moving = features.progress.means(
        _DAY, np.log(np.maximum(shore, 0) + 500), np.minimum(features.knots, _MOVING_CAP_KNOTS)
    )
    offshore = (
        _above(log_shore, np.log(_OFFSHORE_M), 0.4)
        * _above(np.log1p(np.maximum(day.came, day.went)), np.log(_OFFSHORE_RANGE_M), 0.4)
        * _above(day.seconds / HOUR, _OFFSHORE_WATCHED_HOURS, 1)
    )
    stayed = _above(_GROUNDS_MADE_GOOD_KNOTS, day.made_good, 0.7)
    return offshore, stayed * _above(moving, _GROUNDS_MOVING_KNOTS, 0.15)


def _lying(tracks: Tracks, features: FishingFeatures) -> Mask:
    """At anchor or at a berth."""
    stopped = step_states(tracks, _LYING) == STOPPED
    (hour,), (quarter,) = (
        features.progress.means(each, features.knots) for each in (HOUR, HOUR / 4)
    )
    # A clam dredge circles on one spot too, but faster than any ship swings.
    return np.asarray(
        (stopped | np.roll(stopped, 1)) & (quarter < _SWINGING_KNOTS) | (hour < _LYING_KNOTS)
    )


def _went_nowhere(features: FishingFeatures) -> Mask:
    """For a boat that was heard too briefly to show a long stop."""
    reach = np.max([(each.came, each.went) for each in features.around.values()], axis=(0, 1))
    return np.asarray(reach < _NOWHERE_M)


def _in_harbour(progress: Progress, lying: Mask, shore: Floats) -> Mask:
    """Close to the berth that it last left, or is coming to."""
    berths, fixes = (
        np.flatnonzero(lying & (abs(shore) < _BERTH_FROM_SHORE_M)),
        np.arange(len(lying)),
    )
    if not len(berths):
        return np.zeros(len(lying), bool)
    near = berths[(np.searchsorted(berths, fixes) + np.array([[-1], [0]])).clip(0, len(berths) - 1)]
    metres = np.hypot(progress.x[near] - progress.x, progress.y[near] - progress.y)
    return np.asarray(
        ((metres < _HARBOUR_M) & (progress.track[near] == progress.track)).any(axis=0)
    )


def _above(value: Floats | float, limit: Floats | float, width: float) -> Floats:
    """A half at the limit, and nearly 1 or 0 a few widths to either side."""
    return np.asarray(0.5 + 0.5 * np.tanh((value - limit) / (2 * width)))
