"""Heads of real files, checked against a plain reading of their own columns, or against pyais."""

import csv
import re
from collections import defaultdict

import pyais
import pytest

from wakeline import WakelineError, clean, read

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
LOGS = {
    "gatehouse.txt": 2010,
    "logger-prefix.log": 2019,
    "tag-block.nm4": 2019,
    "trailing-epoch.txt": 2014,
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


@pytest.mark.parametrize("name", LOGS)
def test_nmea(reference, name):
    path, places = reference / f"samples/nmea-{name}", defaultdict(set)
    for line in path.read_text(errors="replace").splitlines():
        if sentence := re.search(r"!..VD[MO],1,1,\d*,\w?,[123BCK].*?\*..", line):
            report = pyais.decode(sentence[0])
            if abs(report.lat) <= 90:
                places[report.mmsi].add((report.lon, report.lat))
    assert set(assert_agrees(path, places)["time"].dt.year()) == {LOGS[name]}


def test_nmea_without_times_is_refused(reference):
    with pytest.raises(WakelineError, match="Time stamps are needed"):
        read(reference / "samples/nmea-no-time.txt")
