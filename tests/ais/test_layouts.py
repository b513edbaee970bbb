"""However the same positions are saved, the same frame comes back."""

import gzip
import random
import tempfile
import zipfile
from compression import zstd
from pathlib import Path

import geopandas
import numpy as np
import polars as pl
import pytest
import shapely
from builders import sail
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, read, sample

ROWS = pl.concat(
    [
        sail(219000001, (10, 55), [(80, 12.3, 30), (130, 8.1, 30)], name="ÆGIR", ship_type=70),
        sail(366000002, (-74, 40), [(200, 6.5, 45)], name="TWO, THE", ship_type=52),
    ]
)
EXPECTED = clean(ROWS)
HEADERS = [
    "mmsi time lon lat sog cog name ship_type",
    "MMSI BaseDateTime LON LAT SOG COG VesselName VesselType",
    "Ship_MMSI Timestamp_UTC Longitude_(deg) Latitude_(deg) Speed_(kn) Course Ship_Name Ship_type",
]
TIMES = [
    pl.col("time").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"),
    pl.col("time").dt.convert_time_zone("Etc/GMT-2").dt.strftime("%Y-%m-%dT%H:%M:%S%:z"),
    pl.col("time").dt.strftime("%d/%m/%Y %H:%M:%S"),
    pl.col("time").dt.strftime("%m/%d/%Y %I:%M:%S %p"),
    pl.col("time").dt.epoch("s"),
    pl.col("time").dt.epoch("ms"),
]


def spreadsheet(frame, path):
    header, body = frame.write_csv(separator=";", decimal_comma=True).split("\n", 1)
    text = f"Positions for May\n\n{header}\n;;;;;;;\n{body}\n".replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))


def zipped(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "Some positions.")
        archive.writestr("days/a.csv", frame[::2].write_csv())
        archive.writestr("days/b.csv", frame[1::2].write_csv(separator="\t"))


WRITERS = {
    "a.csv": pl.DataFrame.write_csv,
    "quoted.csv": lambda frame, path: frame.write_csv(path, quote_style="always"),
    "mac.csv": lambda frame, path: frame.write_csv(path, line_terminator="\r"),
    "sheet.csv": spreadsheet,
    "a.parquet": pl.DataFrame.write_parquet,
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.xlsx": pl.DataFrame.write_excel,
    "a.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
    "a.csv.zst": lambda frame, path: path.write_bytes(zstd.compress(frame.write_csv().encode())),
    "a.zip": zipped,
}
styles = st.tuples(*map(st.sampled_from, (list(WRITERS), HEADERS, range(len(TIMES)))))


def restyled(rows, header, time):
    return rows.with_columns(TIMES[time]).rename(
        dict(zip(ROWS.columns, header.split(), strict=True))
    )


@given(st.lists(styles, min_size=1, max_size=3), st.integers(0, 2**30))
def test_any_layouts_orders_and_splits_give_the_same_frame(files, seed):
    rows = ROWS.sample(fraction=1, shuffle=True, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, header, time) in enumerate(files):
            frame = restyled(rows[number :: len(files)], header, time)
            columns = random.Random(seed).sample(frame.columns, frame.width)
            WRITERS[name](frame[columns], Path(folder, f"{number}-{name}"))
        assert_frame_equal(clean(folder), EXPECTED)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format(name, tmp_path):
    WRITERS[name](restyled(ROWS, HEADERS[1], 1), tmp_path / name)
    assert_frame_equal(clean(str(tmp_path / "*.*")), EXPECTED)


@pytest.mark.parametrize("time", range(len(TIMES)))
def test_every_way_of_writing_times(time):
    assert_frame_equal(clean(ROWS.with_columns(TIMES[time])), EXPECTED)


def test_the_expected_frame_is_the_input():
    assert_frame_equal(EXPECTED[ROWS.columns[:7]], ROWS[ROWS.columns[:7]])
    assert EXPECTED["declared_type"].unique(maintain_order=True).to_list() == ["cargo", "towing"]


def test_frames_and_geoparquet(tmp_path):
    table = ROWS.to_pandas()
    points = geopandas.points_from_xy(table["lon"], table["lat"], crs=4326)
    located = geopandas.GeoDataFrame(table.drop(columns=["lon", "lat"]), geometry=points)
    located.to_parquet(tmp_path / "points.parquet")
    for source in (
        ROWS.lazy(),
        table,
        table.set_index("time"),
        located,
        tmp_path / "points.parquet",
    ):
        assert_frame_equal(clean(source), EXPECTED)
    assert_frame_equal(clean(located.to_crs(3857)), EXPECTED)


@pytest.mark.parametrize(
    ("column", "factor", "said"),
    [("sog", 10, "tenths"), ("speed", 1852 / 3600, "m/s"), ("speed (km/h)", 1.852, "km/h")],
)
def test_speeds_in_other_units_are_converted_and_announced(column, factor, said):
    traffic = read(ROWS.with_columns(pl.col("sog") * factor).rename({"sog": column}))
    assert_frame_equal(clean(traffic), EXPECTED)
    assert sum(said in note for note in traffic.tally.notes) == 1


def test_a_header_that_the_positions_contradict_is_refused():
    rows = ROWS.with_columns(pl.col("sog") * 10).rename({"sog": "speed_knots"})
    with pytest.raises(WakelineError, match="--speed-unit"):
        read(rows)
    assert_frame_equal(clean(rows, speed_unit="tenths"), EXPECTED)


def test_the_mmsi_and_the_unambiguous_time_are_preferred():
    rows = ROWS.with_row_index("id").with_columns(timestamp=pl.lit("03/04/2024 10:00"))
    assert_frame_equal(clean(rows.select("id", "timestamp", *ROWS.columns)), EXPECTED)


def test_unknown_columns_are_named_by_the_user_and_ids_may_be_text():
    rows = ROWS.with_columns(pl.format("boat{}", "mmsi")).rename(
        {"mmsi": "bateau", "time": "quand"}
    )
    with pytest.raises(WakelineError, match="--column id=NAME"):
        read(rows)
    found = clean(rows, columns={"id": "bateau", "time": "quand"})
    assert found["mmsi"][0] == "boat219000001"
    assert_frame_equal(found.drop("mmsi"), EXPECTED.drop("mmsi"))


@pytest.mark.parametrize(
    ("declared", "kind"),
    [
        *[("30", "fishing"), ("31.0", "towing"), ("1025", "towing"), ("Tug", "towing")],
        *[("Sailing", "sailing"), ("84 - Tanker", "tanker"), ("Pilot", "other"), ("0", None)],
    ],
)
def test_types_by_code_or_word(declared, kind):
    assert clean(sail(ship_type=declared))["declared_type"][0] == kind


def test_filters():
    first, second = EXPECTED.partition_by("mmsi")
    assert_frame_equal(clean(ROWS, mmsi=219000001), first)
    assert_frame_equal(clean(ROWS, type="towing"), second)
    assert_frame_equal(clean(ROWS, bbox="-75,39,-73,41"), second)
    assert len(clean(ROWS, start="2024-05-17T12:10", end="2024-05-17T12:20")) == 20
    assert len(clean(ROWS, end="2024-05-17")) == len(ROWS)


@pytest.mark.parametrize("split", [10, 200, 280])
def test_longitudes_up_to_360_in_any_split(split):
    rows = sail(start=(179, 0), legs=[(90, 13, 300)])
    eastward = rows.with_columns(pl.col("lon") % 360)
    assert_frame_equal(clean([eastward[:split], eastward[split:]]), clean(rows))


def test_overlapping_downloads_and_a_file_for_each_ship_change_nothing():
    hour = pl.read_csv(sample.hour)
    assert_frame_equal(clean([hour, hour]), clean(hour))
    assert_frame_equal(clean(hour.filter(MMSI=303390000)), clean(hour, mmsi=303390000))


def test_an_area_and_a_time_may_be_objects():
    found = clean(ROWS, area=shapely.box(9, 54, 11, 56), start=np.datetime64("2024-05-17T12:30"))
    assert_frame_equal(found, EXPECTED[30:60])
