"""Heads of real files, checked against a plain reading of their own columns."""

import csv
from collections import defaultdict

import pytest

from wakeline import clean, read

TABLES = {
    **dict.fromkeys(
        ("dma-2022-ferry", "dma-2025-one-ship", "dma-2026", "noaa-2026"), ("longitude", "latitude")
    ),
    **dict.fromkeys(
        ("noaa-2017-zone", "noaa-2020-reordered", "noaa-2023", "noaa-2024-crlf"), ("lon", "lat")
    ),
    "norway-semicolon": ("lon", "lat"),
    "solent": ("longitude_degrees", "latitude_degrees"),
}


def assert_agrees(path, places):
    """Every kept position is in the file, and next to no ship with a position is lost."""
    traffic = read(path)
    rows, tally = clean(traffic), traffic.tally
    assert tally.read == len(rows) + tally.dropped.total()
    assert all((lon, lat) in places[mmsi] for mmsi, lon, lat in rows["mmsi", "lon", "lat"].rows())
    assert rows["mmsi"].n_unique() >= 0.99 * len(places)
    return rows


@pytest.mark.parametrize("name", TABLES)
def test_tables(reference, name):
    path, places = reference / f"samples/{name}.csv", defaultdict(set)
    lines = path.read_text(encoding="utf-8-sig").lower().splitlines()
    for row in csv.DictReader(lines, delimiter=";" if "semicolon" in name else ","):
        lon, lat = (float(row[column]) for column in TABLES[name])
        if abs(lat) <= 90 and row.get("type of mobile", "class").startswith("class"):
            places[int(row["mmsi"])].add((lon, lat))
    year = assert_agrees(path, places)["time"][0].year
    assert str(year) in lines[1]


CASES = {
    "spire_static_time_first.csv": (6, {"declared_type": "fishing"}),
    "msg27_speed_63.csv": (8, {"sog": None}),
    "msg27_among_precise.nmea": (30, {}),
    "dimensions_not_length.csv": (6, {"length": 100, "beam": 16}),
    "marinetraffic_type_words.csv": (9, {"declared_type": "cargo", "sog": 12}),
    "hive": (25, {"sog": 12}),
    "brest_with_static": (6, {"name": "TEST ONE", "declared_type": "cargo", "draught": 5}),
    "time_column_name.csv": (6, {"mmsi": 1}),
    "time_column_send.csv": (6, {"declared_type": "cargo", "nav_status": 0}),
    "imo_slash_mmsi.csv": (6, {"declared_type": "pleasure"}),
    "chinese_no_year.csv": (6, {"mmsi": 90001, "declared_type": "fishing", "cog": 90}),
}


@pytest.mark.parametrize("name", CASES)
def test_made_up_cases(reference, name):
    rows, (count, first) = clean(reference / "cases" / name, year=2024), CASES[name]
    assert len(rows) == count
    assert rows.row(0, named=True).items() >= ({"mmsi": 219900101} | first).items()
    assert f"{rows['time'][0]:%F %T}" == "2024-05-17 10:00:00"
