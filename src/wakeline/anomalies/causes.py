"""Which of several findings at one time is the reason, and which only follow from it."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE
from wakeline.anomalies.intervals import overlaps

# A drift that is known only from its low speed. It is reported as `drifting`.
UNSURE_DRIFT = "unsure_drift"

# Each may bring about those after it: a ship that turns back then goes the wrong way.
_ORDER = (
    "shared_identity",
    "position_jump",
    "meeting",
    "drifting",
    "u_turn",
    "wrong_way",
    "stopped",
    "off_route",
    "slow",
    UNSURE_DRIFT,
    "sudden_stop",
    "fast",
    "silence",
)
_CREDIBLE = 0.7  # the strength that a finding needs to explain another
_AT_ONCE = 10 * MINUTE


def credit_causes(findings: pl.DataFrame) -> pl.DataFrame:
    """Raise each cause to the strength of its consequences. Adds `rank`: causes have the lower."""
    rank = pl.col("reason").replace_strict(_ORDER, range(len(_ORDER)), return_dtype=pl.Int64)
    findings = findings.with_columns(rank=rank)
    track, start, end, ranks, strength = (
        findings[name].to_numpy() for name in ("track", "start", "end", "rank", "strength")
    )
    cause, effect = overlaps((track, start - _AT_ONCE, end + _AT_ONCE), (track, start, end))
    explains = (strength[cause] >= _CREDIBLE) & (ranks[cause] < ranks[effect])
    credited = strength.copy()
    np.maximum.at(credited, cause[explains], strength[effect[explains]])
    return findings.with_columns(
        pl.col("reason").replace(UNSURE_DRIFT, "drifting"), strength=credited
    )
