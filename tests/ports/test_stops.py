"""Kinds, places and calls, on synthetic stays in real waters and on real traffic."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from builders import NOON
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, find_stops, sample
from wakeline.geo.projection import LocalProjection
from wakeline.store import parts

SEA, ROADS = (-94.2, 28.9), (-94.55, 29.25)
GALVESTON, TEXAS_CITY, DEER_PARK = (-94.79, 29.312), (-94.89, 29.372), (-95.12, 29.737)
BASEL = (7.588, 47.585)


def voyage(*calls, mmsi=219000001, every=120):
    """Each call is a place, or a place, how the ship lay there and for how many hours."""
    flat, random = LocalProjection(*calls[0][0]), np.random.default_rng(mmsi)
    place, heading, here = [], [], None
    for at, *stay in calls:
        there = complex(*flat.to_metres(*at))
        if here is not None:
            steps = int(abs(there - here) / (6 * every)) + 1
            place += list(np.linspace(here, there, steps + 1)[1:-1])
            heading += [90 - np.degrees(np.angle(there - here))] * (steps - 1)
        how, hours = stay or ("passing", 0)
        t = np.arange(int(hours * 3600 / every) + 1) * every / 3600
        bow = 40 + 60 * np.sin(t / 2) * (how == "anchored")
        offset = {"anchored": -200 * 1j * np.exp(-1j * np.radians(bow)), "drifting": 800 * t}
        noise = random.normal(0, 2, (len(t), 2)) @ [1, 1j]
        place += list(there + offset.get(how, 0) + noise)
        heading, here = heading + list(bow), place[-1]
    lon, lat = flat.to_degrees(np.real(place), np.imag(place))
    time = [NOON + timedelta(seconds=every * n) for n in range(len(lon))]
    columns = {"time": time, "lon": lon, "lat": lat, "heading": np.round(heading) % 360}
    return pl.DataFrame({"mmsi": mmsi, **columns})


@pytest.fixture(scope="module")
def tanker():
    """It waits at sea, lies at two berths in Houston, and then calls at Texas City."""
    return voyage(
        (SEA,),
        (ROADS, "anchored", 9),
        (DEER_PARK, "moored", 12),
        ((-95.2, 29.725), "moored", 4),
        (TEXAS_CITY, "moored", 6),
        (SEA, "drifting", 5),
    )


@pytest.mark.parametrize("sparse", [False, True])
def test_kinds_places_and_hours(tanker, sparse):
    stops = find_stops(tanker.drop("heading").gather_every(8) if sparse else tanker)
    assert stops["kind"].to_list() == ["anchorage", "berth", "berth", "berth", "adrift"]
    assert stops["place"][[0, 1, 3]].to_list() == ["Galveston anchorage", "Deer Park", "Texas City"]
    assert stops["hours"].to_list() == pytest.approx([9, 12, 4, 6, 5], abs=0.55 if sparse else 0.1)
    assert stops["complete"].to_list() == [True, True, True, True, False]


def test_a_call_joins_the_wait_at_sea_and_both_berths(tanker):
    calls, stops = find_stops(tanker, per="call"), find_stops(tanker)
    assert calls["port", "previous_port", "next_port", "stops", "complete"].rows() == [
        ("Houston", None, "Texas City", 3, True),
        ("Texas City", "Houston", None, 1, True),
    ]
    hours = calls["waiting_hours", "berth_hours"].to_numpy()
    assert hours == pytest.approx(np.array([[9, 16], [0, 6]]), abs=0.15)
    assert calls["arrival", "departure"].row(0) == (stops["start"][0], stops["end"][2])


def test_a_call_that_the_data_cuts_off_is_not_complete(tanker):
    for cut in ({"start": NOON + timedelta(hours=5)}, {"end": NOON + timedelta(hours=20)}):
        assert not find_stops(tanker, per="call", **cut)["complete"][0]


def test_going_to_sea_and_back_is_a_second_call():
    boat = voyage((GALVESTON, "moored", 3), (ROADS,), ((-94.5, 29.2),), (GALVESTON, "moored", 3))
    assert find_stops(boat, per="call")["port", "next_port"].rows() == [
        ("Galveston", "Galveston"),
        ("Galveston", None),
    ]


def test_on_a_river_that_the_coastline_lacks_the_swing_decides():
    barges = [voyage((BASEL, "moored", 5)), voyage(((7.57, 47.6), "anchored", 9), mmsi=219000002)]
    for rows in (pl.concat(barges), pl.concat(barges).drop("heading")):
        stops = find_stops(rows)
        assert stops["kind"].to_list() == ["berth", "anchorage"]
        assert (stops["shore_m"] < -10_000).all()


def test_a_stale_status_is_outweighed():
    ships = [voyage((ROADS, "anchored", 9)), voyage((DEER_PARK, "moored", 9), mmsi=219000002)]
    stale = pl.concat(
        s.with_columns(nav_status=code) for s, code in zip(ships, (5, 1), strict=True)
    )
    assert find_stops(stale)["kind"].to_list() == ["anchorage", "berth"]


def test_a_pause_is_at_a_berth_only_where_others_lie():
    quay = (-94.905, 29.45)  # a kilometre out from the shore
    pause = voyage(((-94.9, 29.4),), (quay, "moored", 0.15), ((-94.85, 29.5),), every=30)
    others = [voyage((quay, "moored", 6), mmsi=219000002 + n) for n in range(2)]
    assert find_stops(pause)["kind"].to_list() == ["adrift"]
    assert find_stops(pl.concat([pause, *others]), mmsi=219000001)["kind"].to_list() == ["berth"]


def test_the_users_ports_lend_their_names_and_codes(tanker):
    ports = pl.DataFrame(
        {
            "Port Name": ["Ship Channel", "Dock 7", "Texas City Terminal", "Far away"],
            "UN/LOCODE": ["USHOU", None, "USTXT", "NLRTM"],
            "WKT": shapely.to_wkt(
                [
                    shapely.box(-95.3, 29.7, -95.0, 29.8),
                    shapely.Point(DEER_PARK).buffer(0.005),
                    shapely.Point(-94.9, 29.38),
                    shapely.Point(4, 52),
                ]
            ).tolist(),
        }
    )
    assert find_stops(tanker, ports=ports)["place", "port_code"].rows()[1:4] == [
        ("Dock 7", None),
        ("Ship Channel", "USHOU"),
        ("Texas City Terminal", "USTXT"),
    ]
    calls = find_stops(tanker, per="call", ports=ports.filter(pl.col("Port Name") != "Dock 7"))
    assert calls["port_code", "stops"].rows() == [("USHOU", 3), ("USTXT", 1)]


def test_ships_that_never_stop_give_empty_tables():
    for per in ("stop", "call"):
        table = find_stops(voyage((SEA,), (ROADS,)), per=per, ports=shapely.Point(ROADS))
        assert table.is_empty() and table.columns[:3] == ["mmsi", "name", "declared_type"]


def test_wrong_requests_are_refused(tanker):
    with pytest.raises(WakelineError, match="per stop or per call"):
        find_stops(tanker, per="ship")
    with pytest.raises(WakelineError, match="points or polygons"):
        find_stops(tanker, ports=shapely.LineString([SEA, ROADS]))
    with pytest.raises(WakelineError, match="No vessel"):
        find_stops(tanker, type="fishing")


@pytest.mark.parametrize("per", ["stop", "call"])
def test_parts_and_row_order_change_nothing(per, monkeypatch):
    rows = clean(sample.hour)
    whole = find_stops(rows, per=per)
    monkeypatch.setattr(parts, "PART_ROWS", 1000)
    assert_frame_equal(find_stops(rows.reverse(), per=per), whole)


def test_the_command_sums_up_by_place_and_by_port(run):
    assert "Staten Island" in run("stops", sample.hour, "--per", "call").stdout
    assert "anchorage" in run("stops", sample.hour, "--type", "tanker").stdout


def test_merchant_ships_at_houston_and_off_galveston(reference):
    from benchmarks.ports import WATERS, merchant_kinds, sparse

    day = clean(reference / "data" / "us-2020-01-01.parquet", bbox=WATERS["Houston"])
    for rows in (day, sparse(day)):
        for right, stops in merchant_kinds(find_stops(rows)).values():
            assert right >= 0.95 * stops > 20


def test_kinds_agree_with_hidden_statuses():
    from benchmarks.ports import against_status

    table = against_status(sample.hour)
    for status, kind in (("moored", "berth"), ("at anchor", "anchorage")):
        row = table.filter(status=status).drop("status")
        assert row[kind].item() >= 0.8 * row.sum_horizontal().item() > 10


def test_a_wait_that_the_data_may_have_missed_leaves_the_call_incomplete(tanker):
    onward = (DEER_PARK, "moored", 8), (GALVESTON,)
    others = [
        voyage(((-94.9, 29.5),), *onward, mmsi=219000002),  # first heard in the channel
        voyage((SEA,), *onward, mmsi=219000003),
        voyage((SEA,), (ROADS, "anchored", 5), ((-94.7, 29.34),), mmsi=219000004),  # on its way in
        voyage((SEA,), (ROADS, "anchored", 5), (SEA,), mmsi=219000005),
    ]
    calls = find_stops(pl.concat([tanker, *others]), per="call").filter(pl.col("mmsi") > 219000001)
    assert calls["complete"].to_list() == [False, True, False, True]


def test_towns_of_one_name_stay_apart():
    freeports = (-95.33, 28.94), (-78.77, 26.52)
    ships = pl.concat(
        voyage((at, "moored", 3), mmsi=219000001 + n) for n, at in enumerate(freeports)
    )
    assert find_stops(ships, per="call")["port"].to_list() == [
        "Freeport (29.0N 95.4W)",
        "Freeport (26.5N 78.7W)",
    ]


def test_a_short_halt_far_offshore_is_no_anchorage():
    ship = voyage((ROADS,), (SEA, "moored", 0.5), ((-94, 28.7),))
    assert find_stops(ship)["kind", "place"].rows() == [("adrift", "off Galveston")]
