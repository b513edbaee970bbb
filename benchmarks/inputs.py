"""The US day, written as NOAA publishes it, and larger and smaller inputs made from it."""

import shutil
import zipfile
from compression import zstd
from datetime import timedelta
from pathlib import Path

import polars as pl

from benchmarks.harness import reference, scratch
from wakeline.atomic import atomic_output


def noaa_rows() -> pl.DataFrame:
    """NOAA's 17 columns in time order. Columns that the reference data lacks are made up."""
    day = pl.read_parquet(reference("us-2020-01-01.parquet"))
    number = pl.col("MMSI")
    made_up = {
        "VesselName": pl.format("VESSEL {}", number % 1_000_000),
        "IMO": pl.when(number % 2 == 0).then(pl.format("IMO{}", 9_000_000 + number % 999_983)),
        "CallSign": pl.format("WD{}", number % 100_000),
        "Status": pl.lit(0),
        "Length": (10 + number % 290).cast(pl.Float64),
        "Width": (4 + number % 40).cast(pl.Float64),
        "Draft": (number % 120) / 10,
        "Cargo": pl.col("VesselType"),
        "TransceiverClass": pl.lit("A"),
    }
    day = day.with_columns(**{name: made_up[name] for name in made_up if name not in day.columns})
    return day.sort("BaseDateTime", maintain_order=True).select(
        *("MMSI", "BaseDateTime", "LAT", "LON", "SOG", "COG", "Heading", "VesselName", "IMO"),
        *("CallSign", "VesselType", "Status", "Length", "Width", "Draft", "Cargo"),
        "TransceiverClass",
    )


def write_csv(rows: pl.DataFrame, path: Path) -> None:
    with atomic_output(path) as draft:
        rows.write_csv(draft, datetime_format="%Y-%m-%dT%H:%M:%S")


def day_csv() -> Path:
    """The whole day: 5,060,298 rows."""
    if not (path := scratch("day.csv")).exists():
        write_csv(noaa_rows(), path)
    return path


def part_csv(rows: int) -> Path:
    """The day's lowest-numbered vessels, up to this many rows."""
    if not (path := scratch(f"part-{rows}.csv")).exists():
        part = noaa_rows().sort("MMSI", "BaseDateTime").head(rows)
        write_csv(part.sort("BaseDateTime", maintain_order=True), path)
    return path


def one_ship_csv() -> Path:
    """The vessel with the most reports under way."""
    if not (path := scratch("one-ship.csv")).exists():
        day = noaa_rows()
        busiest = day.filter(pl.col("SOG").is_between(5, 40))["MMSI"].mode().min()
        write_csv(day.filter(MMSI=busiest), path)
    return path


def shifted_days(count: int) -> Path:
    """A folder of copies of the day, each a day later and with vessels of its own."""
    (folder := scratch(f"days-{count}")).mkdir(exist_ok=True)
    if missing := [n for n in range(count) if not (folder / f"{n:02}.csv").exists()]:
        day = noaa_rows().with_columns(pl.col("MMSI").rank("dense").cast(pl.Int64))
        for n in missing:
            shifts = (
                pl.col("MMSI") + 366_000_000 + 20_000 * n,
                pl.col("BaseDateTime") + timedelta(n),
            )
            write_csv(day.with_columns(shifts), folder / f"{n:02}.csv")
    return folder


def small_files(count: int) -> Path:
    """The day as so many files, each with a few vessels."""
    if not (folder := scratch(f"files-{count}")).exists():
        folder.mkdir()
        day = noaa_rows().with_columns(file=pl.col("MMSI").rank("dense") % count)
        for (number,), rows in day.partition_by("file", include_key=False, as_dict=True).items():
            rows.write_csv(folder / f"{number:04}.csv", datetime_format="%Y-%m-%dT%H:%M:%S")
    return folder


def zipped(path: Path) -> Path:
    if not (packed := path.with_suffix(".zip")).exists():
        with atomic_output(packed) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as z:
            z.write(path, path.name)
    return packed


def zstandard(path: Path) -> Path:
    if not (packed := path.with_suffix(".csv.zst")).exists():
        with atomic_output(packed) as draft, zstd.open(draft, "wb") as to, path.open("rb") as plain:
            shutil.copyfileobj(plain, to)
    return packed


def danish_csv(fleets: int = 18, hours: int = 6) -> Path:
    """Denmark's 26 columns, unthinned: a real hour, repeated for more ships and further hours."""
    if (path := scratch("danish.csv")).exists():
        return path
    hour = pl.read_parquet(reference("north-sea-2022-hour.parquet"))
    ship = pl.col("MMSI").rank("dense").cast(pl.Int64) + 219_000_000
    rows = pl.concat(
        hour.with_columns(
            ship + 1000 * copy, pl.col("BaseDateTime") + timedelta(hours=copy % hours)
        )
        for copy in range(fleets * hours)
    )
    number, words = pl.col("MMSI"), pl.lit
    columns = {
        "# Timestamp": "BaseDateTime",
        "Type of mobile": words("Class A"),
        "MMSI": number,
        "Latitude": pl.col("LAT").round(6),
        "Longitude": pl.col("LON").round(6),
        "Navigational status": words("Under way using engine"),
        "ROT": words(0.0),
        **{name: name for name in ("SOG", "COG", "Heading")},
        "IMO": 9_000_000 + number % 999_983,
        "Callsign": pl.format("OX{}", number % 10_000),
        "Name": pl.format("VESSEL {}", number % 1_000_000),
        "Ship type": words("Cargo"),
        "Cargo type": words(None),
        **{name: name for name in ("Width", "Length")},
        "Type of position fixing device": words("GPS"),
        "Draught": number % 120 / 10,
        "Destination": words("ESBJERG"),
        "ETA": words("01/12/2022 08:00:00"),
        "Data source type": words("AIS"),
        **dict.fromkeys("ABCD", words(12)),
    }
    with atomic_output(path) as draft:
        table = rows.sort("BaseDateTime", maintain_order=True).select(**columns)
        table.write_csv(draft, datetime_format="%d/%m/%Y %H:%M:%S")
    return path
