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


def shortest_period(by: list[str]) -> str | None:
    return "1h" if "hour" in by else "1d" if "day" in by else None


def visits_by_period(rows: pl.DataFrame, period: str) -> pl.DataFrame:
    """A row for each hour or day of a visit, with its `hours` then. It counts where it began."""
    time, start, end = pl.col("time"), pl.col("start"), pl.col("end")
    last = pl.max_horizontal(time, end - pl.duration(microseconds=1))
    periods = pl.datetime_ranges(time.dt.truncate(period), last, period)
    within = pl.min_horizontal(end, time.dt.offset_by(period)) - pl.max_horizontal(start, time)
    return (
        rows.with_columns(time=periods)
        .explode("time")
        .with_columns(
            hours=pl.when(start.is_not_null()).then(within.dt.total_seconds() / 3600),
            count=(time <= start).fill_null(True).cast(pl.Int64),
        )
    )
