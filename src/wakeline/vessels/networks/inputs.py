"""The paper's five inputs for each point of a window, min-max scaled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.motion import fill_motion
from wakeline.vessels.networks import FEATURES

_DAY = 86_400


@dataclass(frozen=True)
class Scaling:
    """The least and greatest value of each of ``FEATURES``.

    Unlike the paper's, it is fitted on training windows alone, and time is the UTC time of day,
    since a date outside the training period would mean nothing to the network.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def of(cls, windows: Tracks) -> Self:
        points = _features(windows)
        return cls(tuple(points.min(axis=0).tolist()), tuple(points.max(axis=0).tolist()))

    def inputs(self, windows: Tracks) -> tuple[NDArray[np.float32], Ints]:
        """(windows, longest, 5) values clipped to [0, 1] and padded with zeros, and the lengths."""
        span = np.subtract(self.high, self.low)
        scaled = (_features(windows) - self.low) / np.where(span > 0, span, 1)
        lengths = windows.sizes
        steps = np.zeros((len(windows), lengths.max(initial=1), len(FEATURES)), dtype=np.float32)
        steps[np.arange(steps.shape[1]) < lengths[:, None]] = scaled.clip(0, 1)
        return steps, lengths


def _features(windows: Tracks) -> Floats:
    windows = fill_motion(windows)
    columns = [windows.lon, windows.lat, windows.sog, windows.cog, windows.time % _DAY]
    return np.nan_to_num(np.stack(columns, axis=1), copy=False)
