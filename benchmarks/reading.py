"""What tolerance costs: reading beside a bare Polars parse of the same columns."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.harness import Comparison, compare, scratch
from benchmarks.inputs import day_csv
from wakeline import read

COLUMNS = (
    *("MMSI", "BaseDateTime", "LAT", "LON", "SOG", "COG", "Heading", "VesselName", "IMO"),
    *("CallSign", "VesselType", "Status", "Length"),
)
BAD_ROWS = {
    "a field too many": b"366000001,2020-01-01T12:00:00,40,-74,1,1,1,A,B,C,70,0,1,1,1,70,A,more\n",
    "text for a number": b'366000001,xx,north,-74,1,1,1,THE 6" GUN,B,C,70,0,1,1,1,70,A\n',
}


def run() -> Iterator[Comparison]:
    day = day_csv()
    yield compare("Read the US day", partial(read, day), "Bare Polars", partial(bare, day))
    for fault, row in BAD_ROWS.items():
        text, spoiled = day.read_bytes(), scratch("spoiled.csv")
        middle = text.index(b"\n", len(text) // 2) + 1
        spoiled.write_bytes(text[:middle] + row + text[middle:])
        work = f"Read it with one bad row: {fault}"
        yield compare(work, partial(read, spoiled), "The clean file", partial(read, day))


def bare(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, columns=list(COLUMNS))
    return rows.with_columns(pl.col("BaseDateTime").str.to_datetime("%Y-%m-%dT%H:%M:%S"))
