"""Two synthetic lanes, 4 km wide with 6 km between them, and one odd ship at a time."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from builders import NOON, sail

from wakeline import RouteMap, WakelineError, find_anomalies, learn_routes
from wakeline.anomalies.lanes import Lanes

KM = 1 / 111.195  # in degrees, on the equator
ODD = 999
EAST, WEST = 90, 270


def ship(legs, east=0.0, north=-5.0, mmsi=ODD, lon=-30.0, **more):
    """Starts so many km from the west end of the zone. The eastbound lane is at -5."""
    return sail(mmsi, ((lon + east * KM + 180) % 360 - 180, north * KM), legs, **more)


def traffic(lon=-30.0, ships=40):
    random = np.random.default_rng(0)
    frames = []
    for number in range(2 * ships):
        knots, aside = random.uniform(10, 15), random.uniform(-2, 2)
        course, east, north = ((EAST, 0, -5), (WEST, 70, 5))[number % 2]
        legs = [(course, knots, round(70 / 1.852 / knots * 60))]
        at = NOON + timedelta(minutes=10 * (number - ships))
        frames.append(ship(legs, east, north + aside, number + 1, lon, at=at))
    return pl.concat(frames)


@pytest.fixture(scope="module")
def lanes():
    return learn_routes(traffic())


def verdict(frame, lanes, **options):
    return find_anomalies(frame, lanes, **options).filter(mmsi=ODD).row(0, named=True)


SWERVE = [(EAST, 12, 50), (50, 12, 20), (EAST, 12, 10), (130, 12, 20), (EAST, 12, 50)]
FAULTS = {
    "wrong_way": {"legs": [(WEST, 12, 39)], "east": 50},
    "off_route": {"legs": SWERVE},
    "u_turn": {"legs": [(EAST, 12, 90), (0, 12, 3), (WEST, 12, 60)]},
    "stopped": {"legs": [(EAST, 12, 80), (EAST, 0, 30), (EAST, 12, 80)]},
    "slow": {"legs": [(EAST, 12, 80), (EAST, 3, 40), (EAST, 12, 80)]},
    "fast": {"legs": [(EAST, 26, 80)]},
}


@pytest.mark.parametrize("reason", FAULTS)
@pytest.mark.parametrize("feed", ["full", "positions only", "stale reports", "sparse"])
def test_each_fault_gets_its_reason(lanes, reason, feed):
    frame = ship(**FAULTS[reason])
    frame = {
        "full": frame,
        "positions only": frame.drop("sog", "cog"),
        "stale reports": frame.with_columns(sog=12.0, cog=90.0),
        "sparse": frame.gather_every(10),
    }[feed]
    found = verdict(frame, lanes)
    assert (found["flagged"], found["reason"]) == (True, reason)
    assert found["start"] <= found["time"] <= found["end"]


def test_the_explanation_has_the_numbers_to_check(lanes):
    found = verdict(ship(**FAULTS["wrong_way"], nav_status=0), lanes)
    assert found["explanation"].startswith("heading 270° for 38 min in a lane that runs 090°")
    assert "2024-05-17 12:" in found["explanation"]
    assert "0.0450°S 29." in found["explanation"]
    assert found["explanation"].endswith("status under way using engine")


def test_the_worst_moment_of_a_swerve_is_its_farthest_point(lanes):
    found = verdict(ship(SWERVE), lanes)
    assert found["lat"] == pytest.approx((-5 + 4 * 1.852 * np.cos(np.radians(50))) * KM, abs=KM / 4)
    assert "between the lanes" in found["explanation"]


def test_sailing_the_whole_zone_is_off_route(lanes):
    found = verdict(ship([(EAST, 12, 180)], north=0), lanes)
    assert (found["flagged"], found["reason"]) == (True, "off_route")


def test_a_short_fault_counts_in_full_on_a_long_voyage(lanes):
    short, long = (
        verdict(ship([(EAST, 12, run), (EAST, 0, 20), (EAST, 12, run)], east), lanes)["score"]
        for run, east in ((10, 25.93), (80, 0))
    )
    assert long == pytest.approx(short, abs=0.1)


def test_a_stop_long_enough_to_end_the_voyage_is_still_found(lanes):
    found = verdict(ship([(EAST, 12, 80), (EAST, 0, 600), (EAST, 12, 80)]), lanes)
    assert (found["flagged"], found["reason"]) == (True, "stopped")


def test_events_list_a_cause_and_its_consequence(lanes):
    events = find_anomalies(ship(**FAULTS["u_turn"]), lanes, per="event")
    assert events["reason"].to_list() == ["u_turn", "wrong_way"]
    assert events["voyage_start"].to_list() == [NOON, NOON]
    assert events["route"].null_count() == 0


TRAWL = [(EAST, 3.5, 40), (WEST, 3.5, 40)] * 5


@pytest.mark.parametrize(
    "ordinary",
    [
        {"legs": [(EAST, 12, 180)]},
        {"legs": [(0, 12, 70)], "east": 30, "north": -13},
        {"legs": [(20, 12, 25), (EAST, 12, 100)], "east": 10, "north": -13.7},
        {"legs": TRAWL, "east": 30},
        {"legs": [(EAST, 3.5, 120)], "east": 30, "declared_type": "fishing"},
        {"legs": [(EAST, 12, 30), (EAST, 3.5, 90)], "nav_status": 7},
        {"legs": [(EAST, 12, 90), (WEST, 12, 60)], "north": -40},
    ],
    ids=["passing", "crossing", "joining", "trawling", "fisher", "fishing", "unvisited water"],
)
def test_ordinary_life_is_no_alarm(ordinary, lanes):
    assert not verdict(ship(**ordinary), [lanes])["flagged"]


def test_speed_is_judged_by_type():
    tugs = [
        ship([(EAST, 4.5, 500)], north=-5 + n / 20, mmsi=500 + n, declared_type="towing")
        for n in range(-20, 20)
    ]
    mixed = learn_routes(pl.concat([traffic().with_columns(declared_type=pl.lit("cargo")), *tugs]))
    slowly = [(EAST, 4.5, 200)]
    assert not verdict(ship(slowly, declared_type="towing"), mixed)["flagged"]
    found = verdict(ship(slowly, declared_type="cargo"), mixed)
    assert (found["flagged"], found["reason"]) == (True, "slow")
    assert "ships of its type" in found["explanation"]


def test_a_place_where_many_stop_is_no_alarm():
    pause = [(EAST, 12, 80), (EAST, 0.1, 60), (EAST, 12, 80)]
    anchorage = [ship(pause, north=-5 + n / 10, mmsi=500 + n) for n in range(-6, 6)]
    found = find_anomalies(pl.concat([traffic(), *anchorage]))
    assert not found["flagged"].any()


@pytest.mark.parametrize("lon", [-30.0, 179.7])
def test_what_is_normal_is_learned_from_input_that_holds_the_oddities(lon):
    odd = [ship(**fault, mmsi=900 + n, lon=lon) for n, fault in enumerate(FAULTS.values())]
    flagged = find_anomalies(pl.concat([traffic(lon), *odd])).filter("flagged").sort("mmsi")
    assert flagged["reason"].to_list() == list(FAULTS)


def test_a_saved_map_judges_alike(lanes, tmp_path):
    lanes.save(tmp_path / "lanes.routes")
    frame = ship(SWERVE)
    assert find_anomalies(frame, tmp_path / "lanes.routes").equals(find_anomalies(frame, lanes))


def test_a_map_of_other_waters_is_refused(lanes):
    with pytest.raises(WakelineError, match="route map's area"):
        find_anomalies(sail(), lanes)


def test_a_map_without_routes_only_clips(lanes):
    assert not verdict(ship(**FAULTS["wrong_way"]), RouteMap(lanes.area))["flagged"]


@pytest.mark.parametrize("minutes", [30, 55])
def test_a_detour_counts_however_far_out_it_goes(lanes, minutes):
    legs = [(EAST, 12, 30), (150, 12, minutes), (EAST, 12, 40), (30, 12, minutes), (EAST, 12, 40)]
    found = verdict(ship(legs), lanes)
    assert (found["flagged"], found["reason"]) == (True, "off_route")


def test_crossing_over_and_going_home_is_a_u_turn(lanes):
    found = verdict(ship([(EAST, 12, 120), (0, 12, 27), (WEST, 12, 100)]), lanes)
    assert (found["flagged"], found["reason"]) == (True, "u_turn")


def test_a_trip_from_beyond_the_maps_area_keeps_its_id(lanes):
    frame = ship([(EAST, 12, 600), (EAST, 3, 40), (EAST, 12, 80)], east=-192)
    (event,) = find_anomalies(frame, lanes, per="event").iter_rows(named=True)
    assert (event["reason"], event["trip"]) == ("slow", f"{ODD}-20240517T120000")
    assert event["route"] is not None
    assert event["voyage_start"] > NOON + timedelta(hours=4)


def test_only_a_ships_own_routes_show_that_it_returned(lanes, monkeypatch):
    asked = []
    original = Lanes.same_route_around
    monkeypatch.setattr(
        Lanes, "same_route_around", lambda *args: asked.append(original(*args)) or asked[-1]
    )
    others = [ship([(EAST, 12, 150)], mmsi=number) for number in (ODD - 1, ODD + 1)]
    for rows in (ship(SWERVE), ship(SWERVE)[:80], ship(SWERVE)[70:]):
        find_anomalies(pl.concat([rows, *others]), lanes)
    assert [answer.tolist() for answer in asked] == [[True], [False], [False]]
