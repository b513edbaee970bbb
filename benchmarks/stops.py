"""Finding stops, beside MovingPandas' detector, and counting, through the API."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks import duckdb_windows
from benchmarks.harness import Comparison, compare, scratch, timed
from benchmarks.inputs import day_csv, part_csv
from wakeline import count_traffic, find_stops


def run() -> Iterator[Comparison]:
    path, found = part_csv(60_000), {}
    ours, theirs = timed(
        lambda: found.update(ours=int((find_stops(path)["hours"] >= 0.5).sum())),
        lambda: found.update(theirs=moving_pandas(path)),
        runs=1,
    )
    note = "{ours:,} and {theirs:,} stops of half an hour".format(**found)
    yield Comparison("60,000 rows to stops (API)", ours, "MovingPandas", theirs, note)
    query = partial(duckdb_windows.write_windows, day_csv(), scratch("peer-windows.parquet"))
    works = {
        "The day to stops (API)": partial(find_stops, day_csv()),
        "The day counted at a line (API)": partial(count_traffic, day_csv(), "-95,29.55,-94,29.55"),
    }
    for name, work in works.items():
        yield compare(name, work, "DuckDB, windows only", query, runs=3)


def moving_pandas(path: Path) -> int:
    """Stops of half an hour within 300 m of a point, with no kind or place."""
    with warnings.catch_warnings(action="ignore"):
        import movingpandas as mpd
        import pandas as pd

        rows = pd.read_csv(path, parse_dates=["BaseDateTime"])
        ships = mpd.TrajectoryCollection(rows, "MMSI", t="BaseDateTime", x="LON", y="LAT", crs=4326)
        detector = mpd.TrajectoryStopDetector(ships)
        return len(detector.get_stop_points(min_duration=timedelta(minutes=30), max_diameter=600))
