"""The draught and destination that a ship had declared at each moment."""

import numpy as np
import polars as pl

from wakeline.ais.schema.names import VOYAGE_DATA
from wakeline.compiled import Floats, Ints
from wakeline.store.runs import Rows

_EPOCH_SECONDS = 2.0**32  # beyond any time, so that a vessel and a time make one key


def declarations(rows: Rows, voyages: pl.DataFrame) -> pl.DataFrame:
    """`vessel`, `time`, `draught` and `destination`, at least wherever one of them changes.

    `rows` are in order. `voyages` explains their `voyage` numbers, and has a row with a `time`
    for each report that came without a position.
    """
    static, meanings = voyages.drop_nulls("time"), voyages.filter(pl.col("time").is_null())
    if not len(meanings):
        return static.drop("voyage")
    vessel, time, voyage = (rows[name] for name in ("vessel", "time", "voyage"))
    repeats = np.zeros(len(rows), bool)
    if not len(static):
        repeats[2:] = (voyage[2:] == voyage[1:-1]) & (vessel[2:] == vessel[1:-1])
        repeats[2:] &= time[1:-1] != time[:-2]  # rows of one instant have no order
    at = np.flatnonzero((voyage > 0) & ~repeats)
    stated = pl.DataFrame({"vessel": vessel[at], "time": time[at], "voyage": voyage[at]})
    stated = stated.cast({"voyage": pl.Int32}).join(meanings.drop("time"), ["vessel", "voyage"])
    return pl.concat([static, stated], how="diagonal").drop("voyage")


def in_force(declared: pl.DataFrame, vessel: Ints, time: Floats) -> list[pl.Series]:
    """For fixes in the order of vessel and time: the latest declaration, or else the first."""
    if not len(declared):
        return [declared[name].extend_constant(None, len(time)) for name in VOYAGE_DATA]
    starts = pl.DataFrame({"vessel": np.arange(vessel.max(initial=0) + 1, dtype=np.int32)})
    changes = (
        pl.concat([starts, declared], how="diagonal")
        .with_columns(pl.col("time").fill_nan(0).fill_null(0))
        .sort("vessel", "time", *VOYAGE_DATA)
        .with_columns(pl.col(VOYAGE_DATA).forward_fill().backward_fill().over("vessel"))
    )
    keys = changes["vessel"].to_numpy() * _EPOCH_SECONDS + changes["time"].to_numpy()
    firsts = np.searchsorted(vessel * _EPOCH_SECONDS + time, keys)
    rows = np.repeat(np.arange(len(changes)), np.diff(firsts, append=len(time)))
    return changes[rows, list(VOYAGE_DATA)].get_columns()
