"""The paper's five inputs for each point of a window, min-max scaled, and three derived ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import wrapped
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.motion import fill_motion

_DAY = 86_400


@dataclass(frozen=True)
class Scaling:
    """The least and greatest value of each of ``FEATURES``.

    Unlike the paper's, it is fitted on training windows alone, and time is the UTC time of day,
    since a date outside the training period would mean nothing to the network.
    ``motion`` adds three inputs that the paper's networks fail to work out from a day's data.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    motion: bool = False

    @classmethod
    def of(cls, windows: Tracks, motion: bool = False) -> Self:
        points = _features(fill_motion(windows))
        return cls(tuple(points.min(axis=0).tolist()), tuple(points.max(axis=0).tolist()), motion)

    def inputs(self, windows: Tracks) -> tuple[NDArray[np.float32], Ints]:
        """(windows, longest, inputs) padded with zeros, and the lengths."""
        windows = fill_motion(windows)
        span = np.subtract(self.high, self.low)
        scaled = ((_features(windows) - self.low) / np.where(span > 0, span, 1)).clip(0, 1)
        if self.motion:
            scaled = np.hstack([scaled, _motion(windows)])
        lengths = windows.sizes
        steps = np.zeros((len(windows), lengths.max(initial=1), scaled.shape[1]), dtype=np.float32)
        steps[np.arange(steps.shape[1]) < lengths[:, None]] = scaled
        return steps, lengths


def _features(windows: Tracks) -> Floats:
    columns = [windows.lon, windows.lat, windows.sog, windows.cog, windows.time % _DAY]
    return np.nan_to_num(np.stack(columns, axis=1), copy=False)


def _motion(windows: Tracks) -> Floats:
    """Rate of turn, acceleration and speed, on scales that spread out the small values."""
    changes = np.diff([windows.time, windows.cog, windows.sog], prepend=0)
    changes[:, windows.offsets[:-1]] = 0
    minutes = np.maximum(changes[0], 20) / 60
    turn = wrapped(changes[1])
    columns = [
        np.arcsinh(turn / minutes / 2) / 3,
        np.arcsinh(5 * changes[2] / minutes) / 2,
        np.log(np.maximum(windows.sog, 0.1)) / 2,
    ]
    return np.nan_to_num(np.stack(columns, axis=1), copy=False)
