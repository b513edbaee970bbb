"""Which of several findings at one time is the reason, and which only follow from it."""

import polars as pl

from wakeline.anomalies.context import MINUTE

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
    findings = findings.with_row_index().with_columns(rank=rank)
    brief = findings.select("index", "track", "start", "end", "rank", "strength")
    consequences = (
        brief.filter(pl.col("strength") >= _CREDIBLE)
        .join(brief, on="track", suffix="_next")
        .filter(
            pl.col("rank") < pl.col("rank_next"),
            pl.col("start") <= pl.col("end_next") + _AT_ONCE,
            pl.col("end") >= pl.col("start_next") - _AT_ONCE,
        )
        .group_by("index")
        .agg(pl.col("strength_next").max())
    )
    return (
        findings.join(consequences, on="index", how="left")
        .with_columns(
            pl.col("reason").replace(UNSURE_DRIFT, "drifting"),
            strength=pl.max_horizontal("strength", "strength_next"),
        )
        .drop("index", "strength_next")
    )
