"""One scale for every reason.

A check gives each finding a strength: 1 is an event just large enough to deserve an alarm, such
as eight minutes against a lane. The score says how rare that strength is among real voyages.
"""

import math

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError

FALSE_ALARM_RATE = 0.01
FAINTEST = 0.2  # weaker findings are not kept
_SLOPE = 2.0


def score(strength: pl.Expr) -> pl.Expr:
    """About one voyage in ten to this power has a finding as strong."""
    return (2 + _SLOPE * strength.log10()).clip(0).round(2).fill_null(0.0)


def threshold(false_alarm_rate: float) -> float:
    if not 0 < false_alarm_rate < 1:
        raise WakelineError(
            f"--false-alarm-rate is a share between 0 and 1, like 0.01, not {false_alarm_rate}."
        )
    return -math.log10(false_alarm_rate)


def tapered(size: Floats) -> Floats:
    """`size` up to 1, and its logarithm beyond: length alone cannot outweigh a good excuse."""
    return np.asarray(np.minimum(size, 1) + np.log(np.maximum(size, 1)))


def ramp(values: Floats | Ints, zero: float, one: float) -> Floats:
    """0 at `zero`, 1 at `one`, straight between them and level outside."""
    return np.asarray(np.clip((values - zero) / (one - zero), 0, 1))


def rarity(others: Ints, traffic: Ints, common: float, rare: float) -> Floats:
    """0 where a `common` share of the traffic does as this ship does, 1 where a `rare` one does."""
    share = (np.maximum(others, 0) + 0.12) / (traffic + 1)
    return ramp(np.log(share), np.log(common), np.log(rare))
