"""How a boat moved in the minutes and hours around each fix.

The saved network depends on the order and the meaning of the columns.
"""

from functools import cached_property

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.motion import fill_motion
from wakeline.tracks.segmentation import HOUR
from wakeline.vessels.augmentation import first_in_each
from wakeline.vessels.ensemble.quantiles import Columns
from wakeline.vessels.progress import Progress

_SPANS = {"4min": 240.0, "15min": 900.0, "1h": HOUR, "3h": 3 * HOUR}
STILL_KNOTS, HAULING_KNOTS, _STEAMING_KNOTS = 0.2, 2.2, 5.2
_FASTEST_KNOTS = 30.0  # beyond it a speed is a glitch, or says no more
_SLOWEST_CRUISE_KNOTS = 4.5  # a boat never seen faster was not seen on passage


def by_the_minute(tracks: Tracks) -> tuple[Tracks, Ints]:
    """The first fix of each minute, with a speed; and the one of these that stands for each fix."""
    first = first_in_each(tracks, 60)
    thinned = tracks.keep(first)
    return fill_motion(thinned, cog_wanted=np.zeros(len(thinned.time), bool)), np.cumsum(first) - 1


class FishingFeatures:
    """For each fix of tracks from `by_the_minute`."""

    def __init__(self, tracks: Tracks) -> None:
        self.progress = Progress(tracks)
        self.knots: Floats = np.minimum(np.nan_to_num(tracks.sog), _FASTEST_KNOTS)
        self.around = {name: self.progress.around(seconds) for name, seconds in _SPANS.items()}
        self.day = self.progress.around(24 * HOUR)

    @cached_property
    def cruise(self) -> Floats:
        """The boat's speed on passage, in knots: a mean of two days that favours the fast fixes."""
        fourth, third = self.progress.means(48 * HOUR, self.knots**4, self.knots**3)
        return np.maximum(fourth / (third + 1e-3), _SLOWEST_CRUISE_KNOTS)

    def columns(self) -> Columns:
        progress, knots, cruise = self.progress, self.knots, self.cruise
        columns = {
            "speed": _log(knots),
            "cruise": _log(cruise),
            "share_of_cruise": knots / cruise,
            "interval": np.log(np.maximum(progress.heard, 60)),
            "straightness_12h": progress.around(12 * HOUR).straightness,
        }
        for name, seconds in _SPANS.items():
            around, (mean, square) = self.around[name], progress.means(seconds, knots, knots**2)
            columns |= {
                f"made_good_{name}": _log(around.made_good),
                f"straightness_{name}": around.straightness,
                f"speed_{name}": _log(mean),
                f"share_of_cruise_{name}": mean / cruise,
                f"speed_deviation_{name}": _log(np.sqrt(np.maximum(square - mean**2, 0))),
            }
            if seconds >= HOUR:
                bands = (knots <= top for top in (STILL_KNOTS, HAULING_KNOTS, _STEAMING_KNOTS))
                still, hauling, working = progress.means(seconds, *bands)
                columns |= {
                    f"nearer_end_{name}": np.log(np.minimum(around.came, around.went) + 30),
                    f"further_end_{name}": np.log(np.maximum(around.came, around.went) + 30),
                    f"share_still_{name}": still,
                    f"share_hauling_{name}": hauling - still,
                    f"share_steaming_{name}": 1 - working,
                }
        return columns


def _log(knots: Floats) -> Floats:
    return np.log(knots + 0.25)
