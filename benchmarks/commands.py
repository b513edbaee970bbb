"""Whole commands, each in turn with the DuckDB query on the US day, whose time is the unit."""

import os
import tempfile
from collections.abc import Iterator

from benchmarks import duckdb_windows
from benchmarks.harness import Comparison, python, reference, scratch, timed, wakeline
from benchmarks.inputs import day_csv

LINE = "--at=-95.1,29.55,-94.7,29.55"


def run() -> Iterator[Comparison]:
    day, table = day_csv(), ("-o", scratch("table.parquet"))
    demo = wakeline("demo", "-o", scratch("demo.html"))
    works = {
        "`tracks`, the day": wakeline("tracks", day, *table),
        "`clean` of the day to Parquet": wakeline("clean", day, *table),
        "`clean` of the day to CSV": wakeline("clean", day, "-o", scratch("table.csv")),
        "`classify`, the day": wakeline("classify", day, *table),
        "`fishing`, the day": wakeline("fishing", day, *table),
        "`stops`, the day": wakeline("stops", day, *table),
        "`stops --per call`, the day": wakeline("stops", day, "--per", "call", *table),
        "`count` at a line, the day": wakeline("count", day, LINE, *table),
        "`count --grid 1000`, the day": wakeline("count", day, "--grid", 1000, *table),
        "`routes learn`, all Ushant": wakeline(
            "routes", "learn", reference("ushant.parquet"), "-o", scratch("ushant.routes")
        ),
        "`anomalies`, the day": wakeline("anomalies", day, *table),
        "`report`, the day": wakeline("report", day, "-o", scratch("report.html")),
        "`demo`": demo,
        "`demo`, its first run": lambda: uncached(demo),
    }
    query = python(duckdb_windows.__file__, day, scratch("peer-windows.parquet"))
    unit, *times = timed(query, *works.values(), runs=3)
    for name, seconds in zip(works, times, strict=True):
        yield Comparison(name, seconds, "DuckDB, windows only", unit, f"{seconds / unit:.2f} U")


def uncached(work) -> None:
    """With no compiled code to start from."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        try:
            work()
        finally:
            del os.environ["NUMBA_CACHE_DIR"]
