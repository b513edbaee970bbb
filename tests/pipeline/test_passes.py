"""The answers share their passes and their trips."""

import logging
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

from wakeline import (
    RouteMap,
    WakelineError,
    assign_routes,
    classify,
    cut_tracks,
    find_anomalies,
    learn_routes,
    read,
    sample,
    write_report,
)
from wakeline.geo.area import Area
from wakeline.pipeline import routes
from wakeline.pipeline.matched_trips import KnownMatches, keyed_trips
from wakeline.routes import matching
from wakeline.store import parts
from wakeline.tracks.traffic import Traffic


def lane(first, ships, lat, course=90):
    start = -30 if course == 90 else -29.55
    return pl.concat(
        sail(219000000 + first + n, (start, lat + n / 4000), [(course, 14, 90)])
        for n in range(ships)
    )


@pytest.fixture(scope="module")
def lanes():
    return pl.concat([lane(100, 8, 40), lane(200, 12, 40.1, 270), lane(300, 16, 40.2)])


@pytest.fixture(scope="module")
def route_map(lanes):
    return learn_routes(lanes)


@pytest.mark.parametrize(
    ("passes", "ask"),
    [
        (2, lambda rows, known, page: learn_routes(rows)),
        (1, lambda rows, known, page: assign_routes(rows, known)),
        (3, lambda rows, known, page: find_anomalies(rows, mmsi=[219000100])),
        (1, lambda rows, known, page: find_anomalies(rows, known, mmsi=[219000100])),
        (3, lambda rows, known, page: write_report(rows, page)),
        (2, lambda rows, known, page: write_report(rows, page, routes=known)),
    ],
)
def test_few_passes_that_pickle_and_match_each_trip_once(
    passes, ask, lanes, route_map, tmp_path, monkeypatch
):
    made, matched, run, match = [], [], Traffic.map, matching.match_paths

    def as_on_a_cluster(traffic, function):
        made.append(function)
        return run(traffic, pickle.loads(pickle.dumps(function)))

    monkeypatch.setattr(Traffic, "map", as_on_a_cluster)
    monkeypatch.setattr(
        matching, "match_paths", lambda paths, *a: matched.append(len(paths)) or match(paths, *a)
    )
    ask(lanes, route_map, tmp_path / "page.html")
    assert (len(made), sum(matched)) == (passes, 36)


def test_the_reports_tables_are_those_of_the_separate_functions(lanes, tmp_path, monkeypatch):
    rows = pl.concat([lanes, sail(219000900, (-29.6, 40.202), [(270, 14, 60)])])
    route_map = learn_routes(rows)
    vessels, trips, voyages = classify(rows), assign_routes(rows, route_map), find_anomalies(rows)
    assert voyages.row(0, named=True)["reason"] == "wrong_way"
    monkeypatch.setattr(parts, "PART_ROWS", 1000)
    for given in (None, route_map):
        answers = write_report(rows, tmp_path / "page.html", routes=given)
        assert_frame_equal(answers.vessels, vessels)
        assert_frame_equal(answers.routes, route_map.table())
        assert_frame_equal(answers.trips, trips)
        assert_frame_equal(answers.voyages, voyages)


def test_the_baseline_follows_routes_that_counting_reorders(lanes, monkeypatch):
    find = routes.find_routes

    def shuffled(*arguments):
        found, match = find(*arguments)
        order = np.argsort([route.trips for route in found])[[1, 0, 2]]
        return [found[row] for row in order], match._replace(route=np.argsort(order)[match.route])

    monkeypatch.setattr(routes, "find_routes", shuffled)
    learned = learn_routes(lanes)
    assert [route.trips for route in learned.routes] == [16, 12, 8]
    rows = learned.baseline.rows(np.full(3, -29.8), np.array([40.202, 40.101, 40.001]))
    assert learned.stations.route[learned.baseline.station[rows]].tolist() == [0, 1, 2]


def test_assigned_trips_are_the_trips_that_are_cut(route_map):
    with read(sample.week) as traffic:
        cut = cut_tracks(traffic, "trips")
        assigned = assign_routes(traffic, replace(route_map, area=Area(-75, 40, -73, 42)))
    spans = cut.group_by("mmsi", "trip").agg(start=pl.min("time"), end=pl.max("time"))
    assert len(spans) > 1000
    assert_frame_equal(assigned[spans.columns], spans, check_row_order=False)


def test_a_trip_that_leaves_the_area_is_listed_whole(route_map, caplog):
    leaving = sail(219000001, (-30, 40.001), [(90, 14, 90), (180, 14, 400)])
    grazing = sail(219000002, (-29.8, route_map.area.south + 1e-3), [(180, 14, 30)])
    with caplog.at_level(logging.INFO, "wakeline"):
        table = assign_routes(pl.concat([leaving, grazing, sail(219000003)]), route_map)
    assert table["mmsi", "route"].rows() == [(219000001, route_map.ids[2]), (219000002, None)]
    assert table["start", "end"].row(0) == (leaving["time"][0], leaving["time"][-1])
    assert "left out: 1." in caplog.text and "part inside: 2." in caplog.text


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("cell_size", lambda size: size * np.nan),
        ("cells", lambda cells: cells[::-1]),
        ("station", lambda station: station + 10_000),
        ("station", lambda station: station.astype(float)),
        ("passes", lambda passes: passes[:, :6]),
        ("halts", lambda halts: halts[1:]),
        ("typed_speeds", lambda speeds: np.ones((len(speeds) + 1, 3))),
    ],
)
def test_a_damaged_baseline_is_refused_on_loading(route_map, tmp_path, name, damage):
    baseline = replace(route_map.baseline, **{name: damage(getattr(route_map.baseline, name))})
    replace(route_map, baseline=baseline).save(tmp_path / "map")
    with pytest.raises(WakelineError, match="damaged"):
        RouteMap.load(tmp_path / "map")


def test_trips_that_share_a_key_are_matched_apart(lanes, route_map):
    with read(lanes) as traffic:
        (fleet,) = traffic.map(lambda fleet: fleet)
    keys, expected = keyed_trips(fleet).keys.copy(), route_map.match(fleet.trips)
    known = KnownMatches.of(expected.take(np.arange(36)[::-1]), keys[::-1])
    np.testing.assert_array_equal(known.of_fleet(fleet), expected)
    keys[0] = keys[-1]
    known = KnownMatches.of(expected, keys)
    assert len(known.keys) == 34 and known.of_fleet(fleet) is None
