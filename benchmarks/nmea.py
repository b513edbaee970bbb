"""Raw NMEA: the whole `clean` command beside a bare pyais loop that only decodes."""

from collections.abc import Iterator
from functools import reduce
from operator import xor
from pathlib import Path

import polars as pl
from pyais import encode_dict

from benchmarks.harness import Comparison, compare, python, scratch, wakeline
from benchmarks.inputs import noaa_rows
from wakeline.atomic import atomic_output

LINES = 500_000
STATIC_SECONDS = 1_800  # how often a ship's particulars are heard
CLASS_B = (36, 37)  # sailing and pleasure craft
BARE_LOOP = """
import sys
from pyais import FileReaderStream
for message in FileReaderStream(sys.argv[1]):
    message.decode()
"""


def run() -> Iterator[Comparison]:
    log = tagged_log()
    ours = wakeline("clean", log, "-o", scratch("nmea.parquet"))
    yield compare(f"Clean {LINES:,} NMEA lines", ours, "Bare pyais", python("-c", BARE_LOOP, log))


def tagged_log() -> Path:
    """The start of the US day as a receiver would log it, with a tag block on each line."""
    if not (path := scratch("day.nmea")).exists():
        lines = (line for _, line in zip(range(LINES), tagged_lines(), strict=False))
        with atomic_output(path) as draft:
            draft.write_text("".join(lines))
    return path


def tagged_lines() -> Iterator[str]:
    rows = noaa_rows().head(LINES).with_columns(time=pl.col("BaseDateTime").dt.epoch("s"))
    due: dict[int, int] = {}
    for number, row in enumerate(rows.fill_null(0).iter_rows(named=True)):
        mmsi, time, small = row["MMSI"], row["time"], row["VesselType"] in CLASS_B
        motion = {"speed": row["SOG"] % 102.4, "course": row["COG"] % 409.6}
        place = {"lon": row["LON"], "lat": row["LAT"], "heading": row["Heading"]}
        reports = [{"type": 18 if small else 1, **motion, **place}]
        if time >= due.get(mmsi, 0):
            due[mmsi] = time + STATIC_SECONDS
            size = {"to_bow": row["Length"], "to_port": row["Width"], "draught": row["Draft"]}
            names = {"shipname": row["VesselName"] or "", "callsign": row["CallSign"] or ""}
            static = {"ship_type": row["VesselType"] % 100, **names, **size}
            kinds = [{"type": 24, "partno": part} for part in (0, 1)] if small else [{"type": 5}]
            reports += [kind | static for kind in kinds]
        tags = f"s:{mmsi % 97},c:{time}"
        for report in reports:
            parts = encode_dict(report | {"mmsi": mmsi}, sentence_type="VDM", seq_id=number % 10)
            yield from (f"\\{tags}*{reduce(xor, tags.encode()):02X}\\{part}\n" for part in parts)
