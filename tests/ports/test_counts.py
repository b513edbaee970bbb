"""Counts at lines, in polygons and on a grid, against hand-worked tracks and against DuckDB."""

import logging
from datetime import timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
import shapely
from builders import MILES_PER_DEGREE, NOON, sail
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wakeline import WakelineError, count_traffic, sample
from wakeline.store import parts

MILE = 1 / MILES_PER_DEGREE  # in degrees on the equator
MERIDIAN = shapely.LineString([(0, -0.1), (0, 0.1)])
SQUARE = shapely.box(0, -0.1, 2 * MILE, 0.1)


def along_the_equator(miles, minutes=1, lon=0.0, mmsi=219000001):
    """A fix every so many minutes, at these miles east of `lon`."""
    time = [NOON + timedelta(minutes=minutes * n) for n in range(len(miles))]
    east = (lon + np.array(miles) * MILE + 180) % 360 - 180
    return pl.DataFrame({"mmsi": mmsi, "time": time, "lon": east, "lat": 0.001})


def steady(start, end, step=0.2):
    return list(np.arange(start, end, step * np.sign(end - start)))


def jitter(metres, fixes):
    return list(metres / 1852 * (-1) ** np.arange(fixes))


@pytest.mark.parametrize("line", [MERIDIAN, MERIDIAN.reverse(), MERIDIAN.segmentize(0.001)])
def test_a_crossing_has_its_time_direction_and_speed(line):
    rows = count_traffic(along_the_equator(steady(-2.1, 1.9) + steady(1.9, -2)), line)
    assert rows["time", "direction", "sog", "lon"].rows() == [
        (NOON + timedelta(minutes=10.5), "eastbound", 12.0, 0.0),
        (NOON + timedelta(minutes=29.5), "westbound", 12.0, 0.0),
    ]


@pytest.mark.parametrize(
    ("miles", "expected"),
    [
        (jitter(15, 200), []),
        (list(0.2 * np.sin(np.arange(900) / 60)), []),  # swinging at anchor
        (steady(-2, 0) + jitter(15, 200) + steady(0.2, 2), ["eastbound"]),
        (steady(-2, 0) + jitter(80, 6) + steady(0.2, 2), ["eastbound"]),
        (steady(-2, 0) + jitter(15, 200) + steady(-0.2, -2), []),
        ([-0.4, -0.2, 0, 0.2, 0.4], ["eastbound"]),  # a fix on the line itself
        (steady(-2, 0.5) + [0.3] * 20 + steady(0.1, -2), ["eastbound", "westbound"]),
        (steady(-1, 1, 0.008), ["eastbound"]),  # adrift
    ],
)
def test_only_going_from_one_side_to_the_other_counts(miles, expected):
    assert count_traffic(along_the_equator(miles), MERIDIAN)["direction"].to_list() == expected


def test_sparse_fixes_count_but_a_long_silence_is_only_reported(caplog):
    assert count_traffic(along_the_equator([-17, -5, 7, 19], 60), MERIDIAN)["sog"].to_list() == [12]
    with caplog.at_level(logging.INFO, "wakeline"):
        assert count_traffic(along_the_equator([-5, 7], 24 * 60), MERIDIAN).is_empty()
    assert "long gaps in reception: 1" in caplog.text


def test_the_line_has_ends_and_ships_are_not_joined():
    ships = [along_the_equator(steady(-3, -1)), along_the_equator(steady(1, 3), mmsi=219000002)]
    ships.append(sail(219000003, (-0.05, 0.11)))
    assert count_traffic(pl.concat(ships, how="diagonal_relaxed"), MERIDIAN, by="shape").row(0) == (
        "1",
        0,
        0,
    )


def test_across_the_antimeridian():
    ship = along_the_equator(steady(-2.1, 2), lon=180)
    assert (
        len(count_traffic(ship, "180,-1,180,1")) == len(count_traffic(ship, "-180,-1,-180,1")) == 1
    )
    assert count_traffic(ship, MERIDIAN).is_empty()
    north = sail(start=(-179.99, -0.02), legs=[(0, 10, 30)])
    assert count_traffic(north, "179.9,0,-179.9,0")["direction"].to_list() == ["northbound"]
    (hours,) = count_traffic(ship, shapely.box(180 - MILE, -1, 180 + MILE, 1))["hours"]
    assert hours == pytest.approx(2 / 12, abs=1e-3)


def test_a_ring_is_crossed_inbound_and_outbound():
    for ring in (SQUARE.boundary, SQUARE.boundary.reverse()):
        rows = count_traffic(along_the_equator(steady(-2.1, 4)), ring)
        assert rows["direction"].to_list() == ["inbound", "outbound"]


@pytest.mark.parametrize(
    ("miles", "minutes", "expected"),
    [
        (steady(-2.1, 4), 1, [(2 / 12, True)]),
        ([-5, 7], 60, [(2 / 12, True)]),
        (steady(1, 4), 1, [(1 / 12, False)]),
        ([1.0] * 61, 1, [(1.0, False)]),
        (steady(-2.1, 3.9) + steady(3.9, -2), 1, [(2 / 12, True)] * 2),
        (steady(-2, 0) + jitter(15, 120) + steady(0.2, 4), 1, [(2 + 1 / 6, True)]),
        (steady(-3, -1), 1, []),
    ],
)
def test_visits(miles, minutes, expected):
    visits = count_traffic(along_the_equator(miles, minutes), SQUARE)
    assert visits["hours"].to_list() == pytest.approx([hours for hours, _ in expected], abs=0.02)
    assert visits["complete"].to_list() == [complete for _, complete in expected]


def test_a_hole_is_outside_and_a_narrow_polygon_is_still_visited():
    ship = along_the_equator(steady(-2.1, 4))
    holed = SQUARE - shapely.box(0.5 * MILE, -0.05, 1.5 * MILE, 0.05)
    assert count_traffic(ship, holed)["hours"].to_list() == pytest.approx([1 / 24] * 2, abs=1e-3)
    assert len(count_traffic(ship, shapely.box(0, -1, 0.01 * MILE, 1))) == 1


def test_totals_of_lines_and_polygons_together():
    ships = [
        along_the_equator(steady(-2.1, 4), mmsi=219000001 + n).with_columns(
            pl.col("time") + timedelta(hours=5 * n), ship_type=code
        )
        for n, code in enumerate([70, 70, 80, 80])
    ]
    shapes = pl.DataFrame({"name": ["Box", "Gate"], "wkt": [SQUARE.wkt, MERIDIAN.wkt]})
    totals = count_traffic(pl.concat(ships), shapes, by="type,day")
    assert totals.with_columns(pl.col("day").dt.day()).rows() == [
        ("Box", "cargo", 17, 2, 2, 0.333),
        ("Box", "tanker", 17, 1, 1, 0.167),
        ("Box", "tanker", 18, 1, 1, 0.167),
        ("Gate", "cargo", 17, 2, 2, None),
        ("Gate", "tanker", 17, 1, 1, None),
        ("Gate", "tanker", 18, 1, 1, None),
    ]


@given(st.floats(0, 360), st.sampled_from([30, 600, 3600]), st.sampled_from([200, 5000]))
def test_each_cell_gets_the_time_of_the_way_through_it(course, every, metres):
    ship = sail(start=(179.9, 50), legs=[(course, 12, 7200 // every + 1)], every=every)
    ship = ship.with_columns(pl.col("time") + timedelta(minutes=15))
    cells = count_traffic(ship, grid=metres, geometry=True)
    assert cells["hours"].sum() == pytest.approx(2, abs=1e-3)
    seconds = ship["time"].dt.epoch("s").to_numpy()
    moments = np.linspace(seconds[0], seconds[-1], 2001)
    lon = (np.interp(moments, seconds, ship["lon"] % 360) + 180) % 360 - 180
    boxes = shapely.from_wkb(cells["geometry"])[:, None]
    expected = (
        shapely.intersects_xy(boxes, lon, np.interp(moments, seconds, ship["lat"])).sum(1) / 1000
    )
    assert cells["hours"].to_numpy() == pytest.approx(expected, abs=0.3 * metres / 22_224 + 2e-3)
    hourly = count_traffic(ship, grid=metres, by="hour").group_by("hour").agg(pl.sum("hours"))
    assert hourly.sort("hour")["hours"].to_list() == pytest.approx([0.75, 1, 0.25], abs=1e-3)


@pytest.mark.parametrize(
    "request_",
    [
        {"at": "-74.1,40.7,-73.9,40.7"},
        {"at": shapely.box(-74.05, 40.65, -74, 40.7), "by": "hour"},
        {"grid": 700, "by": "type,day"},
    ],
)
def test_parts_change_nothing(request_, monkeypatch):
    whole = count_traffic(sample.hour, **request_)
    monkeypatch.setattr(parts, "PART_ROWS", 1000)
    assert len(whole) > 0
    assert_frame_equal(count_traffic(sample.hour, **request_), whole)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --at"),
        (["--grid", "500", "--at=1,2,3,4"], "either --at"),
        (["--grid", "5"], "from 20"),
        (["--grid", "nan"], "from 20"),
        (["--grid", "500", "--by", "direction"], "Only the crossings of a line"),
        (["--at=1,2,3,4", "--by", "flag"], "not 'flag'"),
        (["--at=1,2,3"], "LON,LAT,LON,LAT"),
        (["--at=1,2,1,2"], "no length"),
        (["--at=40,-120,41,-120"], "longitude, then latitude"),
        (["--at", "typo.geojson"], "was not found"),
    ],
)
def test_wrong_options_are_refused_before_reading(run, options, message):
    result = run("count", "absent.csv", *options)
    assert result.exit_code == 1 and message in result.stderr


@pytest.mark.parametrize(
    ("lat", "west", "east"),
    [(29.55, -95.0, -94.8), (29.5, -89.8, -89.6), (47.32, -122.53, -122.49)],
    ids=["Houston Ship Channel", "Mississippi", "Tahlequah ferry"],
)
def test_real_lines_against_a_query_of_the_raw_rows(reference, lat, west, east):
    day = reference / "data" / "us-2020-01-01.parquet"
    ((expected,),) = duckdb.sql(
        f"""
        select count(*) from (
            select LAT, LON, lag(LAT) over w as lat0, lag(LON) over w as lon0,
                BaseDateTime - lag(BaseDateTime) over w as apart
            from '{day}' where abs(LAT - {lat}) < 0.5 and abs(LON - {west}) < 0.7
            window w as (partition by MMSI order by BaseDateTime))
        where (LAT > {lat}) != (lat0 > {lat}) and apart < interval 2 hours
            and lon0 + (LON - lon0) * ({lat} - lat0) / (LAT - lat0) between {west} and {east}
        """
    ).fetchall()
    bbox = west - 0.7, lat - 0.5, west + 0.7, lat + 0.5
    counted = count_traffic(day, f"{west},{lat},{east},{lat}", bbox=bbox)
    assert expected > 20 and len(counted) == pytest.approx(expected, rel=0.03)


def test_a_long_visit_is_counted_once_and_its_hours_fall_on_their_own_days():
    totals = count_traffic(along_the_equator([1.0] * 51, 60), SQUARE, by="day")
    assert totals["count", "vessels", "hours"].rows() == [(1, 1, 12), (0, 1, 24), (0, 1, 14)]


def test_a_polygon_that_could_go_either_way_round_is_refused():
    with pytest.raises(WakelineError, match="past 180"):
        count_traffic(along_the_equator([1, 2]), shapely.box(179.9, -1, -179.9, 1))
    assert len(count_traffic(along_the_equator([1, 2], 5), shapely.box(-180, -90, 180, 90))) == 1
