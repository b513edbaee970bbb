"""What counts can be totalled by."""

from collections.abc import Iterable

import polars as pl

from wakeline.errors import WakelineError

_KEYS = {
    "shape": [],  # or the cell, by which every total is taken anyway
    "day": [pl.col("time").dt.date().alias("day")],
    "hour": [pl.col("time").dt.truncate("1h").alias("hour")],
    "direction": [pl.col("direction")],
    "type": [pl.col("declared_type")],
    "vessel": [pl.col("mmsi"), pl.col("name"), pl.col("declared_type")],
}


def parse_by(by: str | Iterable[str] | None) -> list[str]:
    given = [by] if isinstance(by, str) else by or []
    words = [word.strip().lower() for text in given for word in text.split(",") if word.strip()]
    if unknown := [word for word in words if word not in _KEYS]:
        raise WakelineError(f"--by takes any of {', '.join(_KEYS)}, not '{unknown[0]}'.")
    return words


def group_keys(by: list[str]) -> dict[str, pl.Expr]:
    """Of a table with a `time`, in the order asked for, and by the name of each column."""
    return {key.meta.output_name(): key for word in by for key in _KEYS[word]}
