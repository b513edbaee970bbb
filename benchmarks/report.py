"""The report beside classifying, and the demo."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness import Comparison, compare, scratch, timed, wakeline
from benchmarks.inputs import day_csv


def run() -> Iterator[Comparison]:
    page = scratch("report.html")
    row = compare(
        "Report of the US day (command)",
        wakeline("report", day_csv(), "-o", page),
        "`wakeline classify`",
        wakeline("classify", day_csv(), "-o", scratch("types.parquet")),
        runs=2,
    )
    yield replace(row, note=f"{page.stat().st_size / 1e6:.1f} MB")
    yield Comparison(
        "`wakeline demo`", *timed(wakeline("demo", "-o", scratch("demo.html")), runs=2)
    )
