import json

import numpy as np
import polars as pl
import pytest
from builders import fleet_of, sail
from polars.testing import assert_frame_equal

from wakeline import classify, find_fishing
from wakeline.vessels.progress import Progress

NORTH_SEA = (5.0, 56.0)


def trawler(every=60, mmsi=219000001, **columns):
    """Synthetic: three hours out, four tows of three hours to and fro, and three hours home."""
    tows = [(course, 3.2, 3) for course in (0, 170, 10, 190)]
    legs = [
        (course, knots, hours * 3600 // every)
        for course, knots, hours in [(90, 10, 3), *tows, (270, 10, 3)]
    ]
    return sail(mmsi, NORTH_SEA, legs, every=every, **({"ship_type": 30} | columns))


@pytest.mark.parametrize("minutes", [1, 10, 30])
def test_a_trawler_fishes_while_it_tows(minutes):
    events = find_fishing(trawler(60 * minutes))
    assert events.columns == [
        "mmsi",
        "name",
        "declared_type",
        "start",
        "end",
        "hours",
        "lon",
        "lat",
    ]
    assert events["hours"].sum() == pytest.approx(12, abs=1.5)
    assert (events["start"].min().hour, events["end"].max().hour) in {
        (14, 2),
        (15, 3),
        (14, 3),
        (15, 2),
    }


def test_hauling_pots_is_fishing_though_it_is_slower_than_a_stop():
    strings = [leg for n in range(5) for leg in [(70 * n, 0.6, 35), (70 * n + 90, 6, 8)]]
    boat = sail(start=NORTH_SEA, legs=[(90, 8, 60), *strings, (270, 8, 60)], ship_type=30)
    fixes = find_fishing(boat, per="position").with_columns(boat["sog"])
    assert fixes.columns[:6] == ["mmsi", "time", "lon", "lat", "fishing", "p_fishing"]
    assert fixes.filter(sog=0.6)["fishing"].mean() > 0.85
    assert fixes.filter(sog=8)["fishing"].mean() < 0.05


@pytest.mark.parametrize(
    "legs",
    [
        [(90, 9, 600)],
        [(90, 9, 60), *[(course, 0.4, 2) for course in range(0, 3600, 15)], (90, 9, 60)],
        [(0, 0, 20)],
    ],
    ids=["on passage", "swinging at anchor", "heard briefly at a berth"],
)
def test_a_fishing_boat_is_not_always_fishing(legs):
    boat = sail(start=NORTH_SEA, legs=legs, ship_type=30)
    assert find_fishing(boat, per="vessel").select("events", "hours").rows() == [(0, 0)]


@pytest.mark.parametrize("columns", [{"ship_type": 52}, {"ship_type": 33, "nav_status": 3}])
def test_tugs_and_dredgers_are_not_fishing(columns):
    assert find_fishing(trawler(**columns)).is_empty()


def test_only_the_hours_inside_an_area_count(run, tmp_path):
    (boat := trawler()).write_csv(data := tmp_path / "ais.csv")
    # Each tow runs 9.6 miles north or south of the way out, so about half lies north of 4.8.
    ring = [[5, 56.08], [7, 56.08], [7, 57], [5, 57], [5, 56.08]]
    (zone := tmp_path / "zone.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [ring]})
    )
    assert (
        run(
            "fishing", data, "--area", zone, "--per", "vessel", "-o", tmp_path / "out.csv"
        ).exit_code
        == 0
    )
    inside = (boat["lat"] >= 56.08).sum() / 60
    assert pl.read_csv(tmp_path / "out.csv")["hours"].item() == pytest.approx(inside, abs=0.4)
    assert "Hours of apparent fishing" in run("fishing", tmp_path).stdout


def test_a_long_silence_is_not_counted():
    boat = trawler()
    events = find_fishing(pl.concat([boat[:360], boat[660:]]))
    assert events["hours"].sum() == pytest.approx(7.5, abs=1)


def test_a_boat_is_judged_alike_beside_others():
    both = find_fishing([trawler(600, 219000001), trawler(60, 219000002)], per="position")
    assert_frame_equal(
        both.filter(mmsi=219000002), find_fishing(trawler(60, 219000002), per="position")
    )


def test_boats_that_hide_their_type_are_found(reference):
    boats = pl.read_parquet(reference / "data/china-fishing.parquet").drop("Label")
    boats = boats.filter(pl.col("MMSI").rank("dense") <= 40)
    declared = find_fishing(boats)["hours"].sum()
    assert find_fishing(boats.drop("VesselType"))["hours"].sum() > 0.7 * declared
    hiding = pl.when(pl.col("MMSI").rank("dense") % 5 == 0).then(90).otherwise(30)
    types = classify(boats.with_columns(VesselType=hiding)).drop_nulls("predicted_type")
    assert types.filter(declared_type="other")["undeclared_fishing"].mean() >= 0.5
    assert not types.filter(declared_type="fishing")["undeclared_fishing"].any()


def test_progress_around_a_right_angle():
    progress = Progress(fleet_of(sail(legs=[(90, 6, 60), (0, 6, 61)])).tracks)
    around = progress.around(7200)
    assert (around.came[60], around.went[60]) == pytest.approx((6 * 1852, 6 * 1852), rel=0.01)
    assert around.made_good[60] == pytest.approx(6 / np.sqrt(2), rel=0.01)
    assert around.straightness[60] == pytest.approx(1 / np.sqrt(2), rel=0.01)
    assert progress.means(1200, np.arange(121) > 60)[0][[0, 60, 120]] == pytest.approx(
        [0, 10 / 21, 1]
    )
