"""From CSV to the paper's windows in Parquet, beside DuckDB and MovingPandas."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks import duckdb_windows
from benchmarks.harness import Comparison, compare, python, scratch, wakeline
from benchmarks.inputs import day_csv, part_csv, shifted_days
from wakeline import cut_tracks

OURS, THEIRS = scratch("windows.parquet"), scratch("peer-windows.parquet")


def run() -> Iterator[Comparison]:
    days, cleaned = shifted_days(4), scratch("four-days.parquet")
    wakeline("clean", days, "-o", cleaned)()
    yield commands("Four days of CSV to windows", days, days / "*.csv")
    yield commands("The same from the cleaned file", cleaned, cleaned, "cleaned")
    yield commands("500,000 rows to windows", part_csv(500_000), part_csv(500_000))
    for name, path in (("The day", day_csv()), ("500,000 rows", part_csv(500_000))):
        theirs = partial(duckdb_windows.write_windows, path, THEIRS)
        yield counted(compare(f"{name} to windows (API)", partial(ours, path), "DuckDB", theirs))
    path = part_csv(60_000)
    works = partial(ours, path), "MovingPandas", partial(moving_pandas, path)
    yield compare("60,000 rows to windows (API)", *works, runs=1)


def commands(work: str, source: Path, pattern: Path, layout: str = "noaa") -> Comparison:
    theirs = python(duckdb_windows.__file__, pattern, THEIRS, layout)
    return counted(compare(work, wakeline("tracks", source, "-o", OURS), "DuckDB", theirs, runs=3))


def counted(row: Comparison) -> Comparison:
    """With the number of windows on either side, to show that the work was the same."""
    counts = (pl.read_parquet(each, columns=["track"]).n_unique() for each in (OURS, THEIRS))
    return replace(row, note="{:,} and {:,} windows".format(*counts))


def ours(path: Path) -> None:
    cut_tracks(path).write_parquet(OURS, compression="snappy")


def moving_pandas(path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        import movingpandas as mpd
        import pandas as pd

        rows = pd.read_csv(path, parse_dates=["BaseDateTime"])
        rows = rows[rows["SOG"].between(0.3, 40) & rows["COG"].between(0, 359.9)]
        ships = mpd.TrajectoryCollection(rows, "MMSI", t="BaseDateTime", x="LON", y="LAT", crs=4326)
        hours = mpd.TemporalSplitter(ships).split(mode="hour")
        hours = mpd.OutlierCleaner(hours).clean(v_max=40, units=("nm", "h"))
        windows = mpd.ObservationGapSplitter(hours).split(gap=timedelta(minutes=10))
        pd.concat(window.df for window in windows if window.size() >= 15).to_parquet(THEIRS)
