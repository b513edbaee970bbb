"""The form that every reader delivers."""

from dataclasses import dataclass

import polars as pl

# `time` is epoch seconds. NaN, or -1 for the status, means that the file says "unknown".
FIX_COLUMNS = ("time", "lon", "lat", "sog", "cog", "heading", "nav_status")

# In `sog` and `cog`: the file has no such column, so cleaning derives the value.
ABSENT = -1.0

PARTICULARS: dict[str, pl.DataType] = {
    "name": pl.String(),
    "imo": pl.Int64(),
    "call_sign": pl.String(),
    "length": pl.Float64(),
    "declared_type": pl.String(),
}


@dataclass(frozen=True)
class Batch:
    """Some rows of the input, in no particular order."""

    fixes: pl.DataFrame  # `mmsi` and FIX_COLUMNS; no nulls
    claims: pl.DataFrame  # `mmsi`, what rows said about the vessel, and how many `rows` said it
