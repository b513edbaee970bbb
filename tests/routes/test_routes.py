"""Learning and assigning, on synthetic traffic whose routes are known."""

import json
import threading
import time
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import shapely
from builders import NOON, fleet_of, sail

from wakeline import RouteMap, WakelineError, assign_routes, find_anomalies, learn_routes, read
from wakeline.geo.projection import LocalProjection
from wakeline.pipeline import routes as api

TRUNK = [(0, 0), (20, 0)]
NORTH_BRANCH, SOUTH_BRANCH = [*TRUNK, (36, 10)], [*TRUNK, (36, -10)]
WESTBOUND = [(20, 2), (0, 2)]
CORNER = [(0, 0), (20, 0), (34, 14)]


def ships(first, count, corners, *, at=(10.0, 55.0), spread=0.15, scale=1.0, partial=False):
    """Ships at 12 knots along corners in kilometres, each keeping its own offset to the north."""
    rng = np.random.default_rng(first)
    line = shapely.LineString(np.array(corners) * 1000.0 * scale)
    frames = []
    for number in range(first, first + count):
        along = np.arange(rng.uniform(0, 370), line.length, 370.0)
        if partial:
            start = rng.integers(len(along) * 3 // 5 + 1)
            along = along[start : start + len(along) * 2 // 5]
        x, y = shapely.get_coordinates(shapely.line_interpolate_point(line, along)).T
        lon, lat = LocalProjection(*at).to_degrees(x, y + rng.normal(0, 1000 * spread * scale))
        time = [NOON + timedelta(minutes=7 * number + fix) for fix in range(len(x))]
        frames.append(
            pl.DataFrame({"mmsi": 219000000 + number, "time": time, "lon": lon, "lat": lat})
        )
    return pl.concat(frames)


def fork(**settings):
    return pl.concat(
        [
            ships(100, 30, NORTH_BRANCH, **settings),
            ships(200, 24, SOUTH_BRANCH, **settings),
            ships(300, 18, WESTBOUND, **settings),
        ]
    )


def routes_by_hundred(table):
    groups = table.group_by(pl.col("mmsi") % 1000 // 100).agg(pl.col("route").unique())
    return dict(groups.rows())


def kilometres(route, at=(10.0, 55.0)):
    return np.column_stack(LocalProjection(*at).to_metres(route.lon, route.lat)) / 1000


def furthest_from(corners, route):
    return shapely.distance(shapely.points(kilometres(route)), shapely.LineString(corners)).max()


@pytest.fixture(scope="module")
def traffic():
    return fork()


@pytest.fixture(scope="module")
def route_map(traffic):
    return learn_routes(traffic)


@pytest.fixture
def exported(route_map, tmp_path):
    """The export's features, and a function that learns from them once they are edited."""
    path = tmp_path / "routes.geojson"
    route_map.export(path)
    features = json.loads(path.read_text())["features"]

    def bring_back(edited):
        path.write_text(json.dumps({"type": "FeatureCollection", "features": edited}))
        return learn_routes(fork(), drawn=path)

    return features, bring_back


@pytest.mark.parametrize(
    "settings", [{}, {"scale": 0.25}, {"scale": 6.0}, {"at": (179.8, -40.0)}, {"at": (-0.1, 78.0)}]
)
def test_branches_and_opposite_lanes_stay_apart_at_any_scale_and_place(settings):
    traffic = fork(**settings)
    learned = learn_routes(traffic)
    assert [route.trips for route in learned.routes] == [30, 24, 18]
    assert routes_by_hundred(assign_routes(traffic, learned)) == {
        number: [name] for number, name in enumerate(learned.ids, start=1)
    }


def test_a_route_is_described_truly(route_map):
    for route, corners in zip(
        route_map.routes, (NORTH_BRANCH, SOUTH_BRANCH, WESTBOUND), strict=True
    ):
        assert furthest_from(corners, route) < 0.15
    # The lesser branch keeps no more of the trunk than it has water of its own.
    lengths = [route.length_m / 1000 for route in route_map.routes]
    assert lengths == pytest.approx([38.9, 1.9 * 18.9, 20], rel=0.06)
    west = route_map.table().row(2, named=True)
    assert west["route"] in ("W-55.02N-10.15E", "W-55.02N-10.16E")  # its middle is at 10.155
    assert (west["trips"], west["vessels"]) == (18, 18)
    assert west["speed"] == pytest.approx(12, abs=0.1)
    assert 2 * 150 < west["width_m"] < 8 * 150


def test_partial_trips_alone_join_into_one_route():
    learned = learn_routes(ships(100, 90, NORTH_BRANCH, partial=True))
    (route,) = learned.routes
    assert route.trips >= 89
    assert route.length_m > 33_000


def test_partial_trips_are_matched_and_misfits_are_not(route_map):
    trips = [
        ships(100, 1, [(26, -3.75), (34, -8.75)], spread=0),
        ships(200, 1, [(12, 2.1), (6, 2.1)], spread=0),
        ships(300, 1, WESTBOUND[::-1], spread=0),
        ships(400, 1, [(10, -8), (10, 8)], spread=0),
        ships(500, 1, [(0, -3), (20, -3)], spread=0),
    ]
    table = assign_routes(pl.concat(trips), route_map)
    assert table.columns[:6] == ["mmsi", "trip", "start", "end", "route", "offset_m"]
    assert table["route"].to_list() == [*route_map.ids[1:], None, None, None]
    west = kilometres(route_map.routes[2])[:, 1].mean()
    assert table["offset_m"][1] == pytest.approx(1000 * abs(2.1 - west), abs=15)
    assert table["offset_m"].null_count() == 3


def test_strays_make_no_route_and_bend_none():
    detours = [
        ships(500 + n, 1, [(0, 0), (4 + 2 * n, 0), (8 + 2 * n, 2 + n), (20, 0)]) for n in range(4)
    ]
    rng = np.random.default_rng(0)
    wanderers = [ships(600 + n, 1, rng.uniform(-15, 25, (2, 2))) for n in range(20)]
    (route,) = learn_routes(pl.concat([ships(100, 30, TRUNK), *detours, *wanderers])).routes
    assert furthest_from(TRUNK, route) < 0.1


def test_no_centre_line_crosses_an_island_that_ships_pass_on_both_sides():
    sides = [[(0, 0), (8, 0), (9, y), (11, y), (12, 0), (20, 0)] for y in (0.4, -0.4)]
    traffic = [ships(100 * n, 20, side, spread=0.03) for n, side in enumerate(sides, start=1)]
    island = shapely.box(9, -0.25, 11, 0.25)
    for route in learn_routes(pl.concat(traffic)).routes:
        assert not shapely.LineString(kilometres(route)).intersects(island)


def test_a_shuttle_that_is_never_seen_stopped_is_cut_into_crossings():
    ferry = sail(legs=[(90, 10, 12), (270, 10, 12)] * 6)
    assert len(fleet_of(ferry).trips) == 12
    learned = learn_routes(ferry)
    assert sorted((route.id[0], route.trips, route.vessels) for route in learned.routes) == [
        ("E", 6, 1),
        ("W", 6, 1),
    ]


def test_rounding_a_headland_is_not_turning_back():
    assert len(fleet_of(sail(legs=[(0, 10, 20), (90, 10, 15), (180, 10, 15)])).trips) == 1


def test_a_sparse_feed_has_the_same_routes():
    sparse = fork(scale=6.0).filter(pl.int_range(pl.len()).over("mmsi") % 15 == 0)
    assert [route.trips for route in learn_routes(sparse).routes] == [30, 24, 18]


def unheard(traffic, first, last):
    return traffic.filter(~pl.int_range(pl.len()).over("mmsi").is_between(first, last))


def test_no_route_crosses_water_in_which_no_ship_was_heard():
    traffic = unheard(ships(100, 20, CORNER), 35, 72)
    assert len(fleet_of(traffic).trips) == 20
    for each in learn_routes(traffic).routes:
        assert furthest_from(CORNER, each) < 0.3
        assert each.length_m < 14_000


def test_gaps_that_cut_a_corner_bend_no_line_and_cost_no_trip_its_route():
    traffic = pl.concat([ships(100, 20, CORNER), unheard(ships(200, 30, CORNER), 15, 92)])
    assert len(fleet_of(traffic).trips) == 50
    (route,) = learn_routes(traffic).routes
    assert furthest_from(CORNER, route) < 0.3
    assert route.trips == 50


def test_a_trip_that_is_nearly_all_gap_is_matched_by_its_ends(route_map):
    trips = [ships(100, 1, [(20, y), (0, y)], spread=0) for y in (2, 5)]
    trips[1] = trips[1].with_columns(pl.col("mmsi") + 1)
    slow = pl.concat(trips).with_columns(time=NOON + (pl.col("time") - NOON) * 2)
    table = assign_routes(unheard(slow, 1, 52), route_map)
    assert table["route"].to_list() == [route_map.ids[2], None]


def test_threads_change_no_route(traffic, route_map, monkeypatch):
    monkeypatch.setattr("wakeline.routes.matching._POINTS_FOR_THREADS", 0)
    monkeypatch.setattr("wakeline.routes.matching.thread_count", lambda: 5)
    for route, expected in zip(learn_routes(traffic).routes, route_map.routes, strict=True):
        np.testing.assert_array_equal(route.flow, expected.flow)
        np.testing.assert_array_equal(route.speeds, expected.speeds)


def test_distant_waters_share_one_map():
    far = ships(400, 10, TRUNK, at=(-170.0, 20.0), scale=0.2)
    learned = learn_routes(pl.concat([ships(100, 20, TRUNK, at=(170.0, 30.0)), far]))
    assert [route.trips for route in learned.routes] == [20, 10]
    assert learned.area.west > 169 and learned.area.east < -169


def test_helper_processes_change_no_byte(monkeypatch, tmp_path):
    traffic = pl.concat([ships(100 * n, 8, CORNER, at=(10.0 * n, 40.0)) for n in range(1, 4)])
    learn_routes(traffic).save(tmp_path / "alone")
    monkeypatch.setattr("wakeline.processes.allowed", True)
    monkeypatch.setattr("wakeline.routes.finding._POINTS_FOR_HELPER", 1)
    monkeypatch.setattr("wakeline.routes.finding.thread_count", lambda: 2)
    taken = []

    def unhurried(waiting):
        """This process takes nothing until the helper has."""
        while threading.current_thread() is threading.main_thread() and not taken:
            time.sleep(0.01)
        taken.append(threading.current_thread())
        return waiting.popleft() if waiting else None

    monkeypatch.setattr("wakeline.processes._next_of", unhurried)
    learn_routes(traffic).save(tmp_path / "helped")
    assert (tmp_path / "alone").read_bytes() == (tmp_path / "helped").read_bytes()


def test_row_order_changes_no_byte(traffic, route_map, tmp_path):
    route_map.save(tmp_path / "a")
    learn_routes(traffic.sample(fraction=1, shuffle=True, seed=1)).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_counts_stay_true_when_only_a_sample_shapes_the_routes(traffic, monkeypatch):
    monkeypatch.setattr(api, "MOST_TRIPS", 50)
    assert [route.trips for route in learn_routes(traffic).routes] == [30, 24, 18]


def test_points_are_placed_against_routes(route_map):
    west = route_map.routes[2]
    north = 1000 * kilometres(west)[:, 1].mean()
    lon, lat = LocalProjection(10, 55).to_degrees([1e4, 1e4, -3e3], north + np.array([50, -900, 0]))
    placed = route_map.locate(lon, lat, np.full(3, 2))
    assert placed.offset_m[:2] == pytest.approx([50, -900], abs=5)
    assert placed.bearing == pytest.approx(270, abs=2)
    assert placed.beyond_m == pytest.approx([0, 0, 3000 + 1000 * kilometres(west)[-1, 0]], abs=5)


def test_too_little_traffic_and_other_waters_are_refused(route_map):
    for few in (ships(100, 2, TRUNK), sail(legs=[(0, 0, 30)])):
        with pytest.raises(api.TooLittleTraffic, match="more days"):
            learn_routes(few)
    with pytest.raises(WakelineError, match="No position lies in the route map's area"):
        assign_routes(ships(100, 2, TRUNK, at=(50.0, 10.0)), route_map)


def test_a_saved_map_assigns_alike(traffic, route_map, tmp_path):
    route_map.save(tmp_path / "map")
    assert assign_routes(traffic, tmp_path / "map").equals(assign_routes(traffic, route_map))


def test_a_map_with_missing_stations_is_refused(route_map, tmp_path):
    route_map.save(tmp_path / "map")
    with zipfile.ZipFile(tmp_path / "map") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read("speeds.npy" if name == "left.npy" else name))
    with pytest.raises(WakelineError, match="damaged"):
        RouteMap.load(tmp_path / "bad")


def test_a_version_1_map_still_opens(traffic):
    saved = RouteMap.load(Path(__file__).parents[1] / "fixtures" / "routes-v1.routes")
    assert routes_by_hundred(assign_routes(traffic, saved)) == {
        number: [name] for number, name in enumerate(saved.ids, start=1)
    }
    contrary = ships(400, 1, WESTBOUND[::-1])
    assert find_anomalies(contrary, saved)["reason"].to_list() == ["wrong_way"]


def test_an_untouched_export_comes_back_the_same(route_map, exported):
    features, bring_back = exported
    before, after = route_map.table(), bring_back(features).table()
    assert after["route", "trips"].equals(before["route", "trips"])
    assert after["width_m"].to_numpy() == pytest.approx(before["width_m"].to_numpy(), rel=0.02)


def test_a_corridor_may_be_drawn_wider_than_its_route_is_long(exported):
    features, bring_back = exported
    corridor = next(each for each in features if each["properties"]["route"].startswith("W"))
    corridor["geometry"] = shapely.box(9, 54.5, 11, 55.5).__geo_interface__
    widths = dict(bring_back(features).table()["route", "width_m"].rows())
    assert widths[corridor["properties"]["route"]] == pytest.approx(111_000, rel=0.02)


def test_routes_can_be_renamed_removed_and_redrawn(route_map, exported):
    features, bring_back = exported
    north, _, west = (each for each in features if each["properties"]["kind"] == "centre_line")
    north["properties"]["route"] = "Øresund north"
    ends = np.column_stack(LocalProjection(10, 55).to_degrees([18e3, 1e3], [2e3, 2e3]))
    west["geometry"]["coordinates"] = ends.tolist()
    edited = bring_back([north, west])
    assert edited.ids == ("Øresund north", route_map.ids[2])
    assert edited.routes[1].trips == 18
    assert edited.routes[1].length_m == pytest.approx(17_000, abs=5)


def test_a_redrawn_corridor_sets_the_width(exported):
    features, bring_back = exported
    corners = LocalProjection(10, 55).to_degrees([-1e3, 21e3, 21e3, -1e3], [1e3, 1e3, 3.5e3, 3.5e3])
    features[2]["geometry"] = shapely.Polygon(np.column_stack(corners)).__geo_interface__
    assert bring_back(features).table()["width_m"][2] == pytest.approx(2500, rel=0.02)


def test_an_export_is_cut_at_the_antimeridian_and_comes_back(tmp_path):
    traffic = ships(100, 12, TRUNK, at=(179.9, 0.0))
    learned = learn_routes(traffic)
    learned.export(tmp_path / "routes.geojson")
    corridor, line = shapely.get_parts(shapely.from_geojson(json.dumps(learned.to_geojson())))
    assert corridor.is_valid and corridor.area < 0.01 and line.length < 0.2
    assert np.abs(shapely.get_coordinates([corridor, line])).max() == 180
    back = learn_routes(traffic, drawn=tmp_path / "routes.geojson").table()
    assert back["trips"][0] == 12
    assert back["width_m"][0] == pytest.approx(learned.table()["width_m"][0], rel=0.02)


def line(coordinates, **properties):
    geometry = {"type": "LineString", "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "holds no point, line or polygon"),
        ([{"type": "Point", "coordinates": [10, 55]}], "holds no line"),
        (["junk"], "not GeoJSON"),
        ([line([[5e5, 6e6], [6e5, 6e6]])], "not in degrees"),
        ([line([[10, 55], [10, 55]], name="Dot")], "Dot has no length"),
        ([line([[10, 55], [11, 55]], name="A")] * 2, "2 lines .* named 'A'"),
        ([line([[40, 5], [41, 5]])], "No trip follows"),
    ],
)
def test_bad_drawings_are_refused(exported, features, message):
    with pytest.raises(WakelineError, match=message):
        exported[1](features)


def test_the_commands(run, traffic, route_map, tmp_path):
    data, saved, drawn, trips = (
        tmp_path / name for name in ("ais.parquet", "map", "map.geojson", "trips.csv")
    )
    traffic.write_parquet(data)
    assert route_map.ids[0] in run("routes", "learn", data, "-o", saved).stdout
    assert run("routes", "export", saved, "-o", drawn).exit_code == 0
    assert run("routes", "learn", data, "--from", drawn, "-o", saved).exit_code == 0
    assert run("routes", "assign", data, "--routes", saved, "-o", trips).exit_code == 0
    assert pl.read_csv(trips)["route"].equals(assign_routes(traffic, route_map)["route"])


def test_a_model_chooses_the_route_but_misfits_keep_none(traffic, route_map):
    from wakeline import WaterwayClassifier

    model = WaterwayClassifier("svm").fit(traffic, route_map)
    stray = ships(900, 1, [(10, -8), (10, 8)])
    table = assign_routes(pl.concat([traffic, stray]), route_map, model=model)
    assert routes_by_hundred(table) == {9: [None]} | {
        number: [name] for number, name in enumerate(route_map.ids, start=1)
    }
    with pytest.raises(WakelineError, match="that this map lacks"):
        assign_routes(traffic, RouteMap(route_map.area, route_map.routes[:1]), model=model)


def test_each_ushant_lane_is_one_route_that_holds_its_trips(reference):
    from benchmarks.ushant_gates import agreement, gate_truth, learn_and_match

    trips, route = learn_and_match(pl.read_parquet(reference / "data" / "ushant.parquet"))
    # Two gates also take in ships that cross a lane at a slant, which belong on no route.
    for gates, least in ((5, 0.995), (2, 0.985)):
        result = agreement(gate_truth(trips, gates), route)
        assert min(result.on_own_route.values()) >= least
        assert result.outsiders_on_a_lane <= 0.015
        assert result.routes_in_lane == {"north-east": 1, "south-west": 1}


def test_the_gates_expose_a_matcher_that_gives_no_route_or_always_the_same():
    from benchmarks.ushant_gates import agreement

    truth = np.array(["north-east", "north-east", "south-west", "none"])
    assert set(agreement(truth, np.full(4, -1)).on_own_route.values()) == {0}
    same = agreement(truth, np.zeros(4, np.int64))
    assert (same.outsiders_on_a_lane, same.routes_in_lane["south-west"]) == (1, 0)


def test_a_ferry_that_takes_two_ways_is_one_named_route_each_way():
    flat, (x, y) = LocalProjection(-122.304, 47.950), (-3350, 2780)
    across, corners = np.array([y, -x]) / np.hypot(x, y), []
    for crossing in range(24):
        share = np.concatenate([np.zeros(8), np.linspace(0, 1, 14)])
        share = 1 - share if crossing % 2 else share
        bulge = (900, -100, -100)[crossing // 2 % 3] * np.sin(np.pi * share)
        corners.append(np.outer(share, [x, y]) + np.outer(bulge, across))
    lon, lat = flat.to_degrees(*np.concatenate(corners).T)
    time = [NOON + timedelta(minutes=fix) for fix in range(len(lon))]
    ferry = pl.DataFrame({"mmsi": 219000001, "time": time, "lon": lon, "lat": lat})
    learned = learn_routes(ferry)
    assert sorted(learned.table()["name", "trips", "transits"].rows()) == [
        ("Clinton to Mukilteo", 12, 12),
        ("Mukilteo to Clinton", 12, 12),
    ]
    trips = assign_routes(ferry, learned)
    assert trips["origin", "destination"].row(0) == ("Mukilteo", "Clinton")
    assert trips["complete"].to_list() == [True] * 23 + [False]
    assert trips["coverage"].min() > 0.85


def test_transits_count_the_middle_and_coverage_the_share_sailed():
    local = [ships(200, 20, [(0, 0), (5, 0)]), ships(300, 7, [(8, 0), (18, 0)])]
    traffic = pl.concat([ships(100, 30, TRUNK), *local])
    learned = learn_routes(traffic)
    assert learned.table()["trips", "transits"].rows() == [(57, 37)]
    trips = assign_routes(traffic, learned)["mmsi", "coverage", "distance_m"]
    trips = trips.group_by(pl.col("mmsi") % 1000 // 100).mean().sort("mmsi")
    assert trips["coverage"].to_list() == pytest.approx([1, 0.25, 0.5], abs=0.04)
    assert trips["distance_m"].to_list() == pytest.approx([20e3, 5e3, 10e3], abs=500)


def test_strands_along_one_bank_and_overlapping_lengths_are_one_route():
    strands = [
        ships(100, 30, TRUNK, spread=0.03),
        ships(200, 12, [(5, 0.4), (15, 0.4)], spread=0.02),
    ]
    onward = ships(300, 12, [(19.5, 0), (40, 0)], spread=0.03)
    (route,) = learn_routes(pl.concat([*strands, onward])).routes
    assert route.trips == 54 and route.length_m == pytest.approx(40_000, rel=0.04)


def test_a_short_branch_is_only_its_own_water():
    branch = [(0, 0), (32, 0), (38, 6)]
    traffic = pl.concat([ships(100, 30, [(0, 0), (45, 0)]), ships(200, 15, branch)])
    traffic = pl.concat([traffic, ships(300, 4, branch[1:])])
    trunk, own = learn_routes(traffic).routes
    assert trunk.length_m > 43_000 and 7_000 < own.length_m < 11_000


def test_routes_in_open_water_are_named_by_heading():
    learned = learn_routes(ships(100, 6, [(0, 0), (15, 15)], at=(-5.5, 48.8)))
    assert learned.names == ("Northeastbound off Ouessant",)


def test_a_users_name_is_saved_and_a_version_1_map_gets_names(exported, tmp_path):
    features, bring_back = exported
    for feature in features:
        feature["properties"]["name"] = "The " + feature["properties"]["route"]
    bring_back(features).save(tmp_path / "map")
    table = RouteMap.load(tmp_path / "map").table()
    assert table["name"].equals("The " + table["route"]) and table["transits"].min() >= 18
    old = RouteMap.load(Path(__file__).parents[1] / "fixtures" / "routes-v1.routes").table()
    assert old["name"].str.len_chars().min() > 10 and old["transits"].null_count() == 3


@pytest.mark.parametrize("waters", ["Houston", "Puget Sound"])
def test_real_ferries_keep_to_two_routes_and_transits_agree_with_counts(reference, waters):
    from benchmarks.ports import WATERS, ferry_crossings, middle_counts

    traffic = read(reference / "data" / "us-2020-01-01.parquet", bbox=WATERS[waters])
    learned = learn_routes(traffic)
    lines = ferry_crossings(traffic, learned)
    assert lines["crossings"].sum() > 80 and (lines["on_route"] >= 0.95 * lines["crossings"]).all()
    assert assign_routes(traffic, learned)["route"].drop_nulls().unique_counts().min() >= 3
    transits, counted = np.transpose(list(middle_counts(traffic, learned, 2)))
    assert np.mean((abs(transits - counted) <= 0.1 * counted)[counted >= 10]) >= 0.9


def test_a_long_thin_route_does_not_swallow_a_busy_short_one():
    traffic = pl.concat([ships(100, 5, [(-20, 0), (40, 0)]), ships(200, 80, TRUNK)])
    spans = [np.sort(kilometres(route)[[0, -1], 0]) for route in learn_routes(traffic).routes]
    assert sum(east - west for west, east in spans) < 64
