"""From CSV to the paper's windows in Parquet, beside DuckDB and MovingPandas."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks import duckdb_windows
from benchmarks.harness import Comparison, compare, python, scratch, seconds, timed, wakeline
from benchmarks.inputs import day_csv, part_csv
from wakeline import cut_tracks

OURS, THEIRS = scratch("windows.parquet"), scratch("peer-windows.parquet")


def run() -> Iterator[Comparison]:
    for name, path in (("US day", day_csv()), ("500,000 rows", part_csv(500_000))):
        theirs = partial(duckdb_windows.write_windows, path, THEIRS)
        row = compare(f"CSV to windows, {name} (API)", partial(ours, path), "DuckDB", theirs)
        counts = (pl.read_parquet(each)["track"].n_unique() for each in (OURS, THEIRS))
        yield replace(row, note="{:,} and {:,} windows".format(*counts))
        yield compare(
            f"CSV to windows, {name} (command)",
            wakeline("tracks", path, "-o", OURS),
            "DuckDB",
            python(duckdb_windows.__file__, path, THEIRS),
        )
    path = part_csv(60_000)
    (our_time,) = timed(partial(ours, path))
    their_time = seconds(partial(moving_pandas, path))
    yield Comparison("CSV to windows, 60,000 rows (API)", our_time, "MovingPandas", their_time)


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
