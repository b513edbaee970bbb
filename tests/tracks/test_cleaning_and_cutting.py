from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from builders import NOON, fleet_of, sail
from hypothesis import given
from hypothesis import strategies as st

from wakeline import clean, cut_tracks, read
from wakeline.tracks.clean import LOOK_AHEAD
from wakeline.tracks.cut import PAPER_WINDOWS, WINDOWS


def sizes(*arguments, **options):
    return (
        cut_tracks(*arguments, **options)
        .group_by("track", maintain_order=True)
        .len()["len"]
        .to_list()
    )


def moved(rows, at, degrees):
    return rows.with_columns(pl.col("lat") + degrees * (pl.int_range(pl.len()) == at))


@pytest.mark.parametrize("start", [(-179.96, 0), (0.04, 0)])
def test_crossing_the_antimeridian_or_greenwich_is_one_short_track(start):
    traffic = read(sail(start=start, legs=[(270, 10, 30)]).drop("sog", "cog"))
    trip = cut_tracks(traffic, "trips")
    assert trip["track"].to_list() == [1] * 30
    assert trip["sog"].to_list() == pytest.approx([10] * 30, abs=0.05)
    assert trip["lon"].min() < 0 < trip["lon"].max()


def test_a_box_across_the_antimeridian():
    rows = pl.concat([sail(start=(179.96, 0)), sail(219000002, (0, 0.1))])
    assert clean(rows, bbox="179,-1,-179,1")["mmsi"].to_list() == [219000001] * 30


@pytest.mark.parametrize(
    ("legs", "dropped"),
    [([(0, 9, 1)], {"in too short a segment": 1}), ([(0, 0, 5)], {"stopped": 5})],
)
def test_too_little_is_counted_and_crashes_nothing(legs, dropped):
    traffic = read(sail(legs=legs))
    assert sizes(traffic) == []
    assert traffic.tally.steps["windows"].dropped == dropped


def test_one_position_twice_hours_apart_is_no_trip():
    rows = sail(legs=[(0, 0, 2)], every=5 * 3600).drop("sog", "cog")
    assert sizes(rows, "trips", min_points=2) == []


@given(st.integers(0, 2**30))
def test_two_positions_in_one_second_have_the_same_survivor_in_any_order(seed):
    rows = sail().drop("sog", "cog")
    rows = pl.concat([rows, moved(rows[7], 0, 0.0003)])
    kept = clean(rows.sample(fraction=1, shuffle=True, seed=seed))
    assert kept.equals(clean(rows))
    assert len(kept) == 30
    assert kept["sog"].is_between(9, 11).all()


@pytest.mark.parametrize("at", [0, 1, 14, 29])
def test_a_wild_fix_goes_and_its_neighbours_stay(at):
    traffic = read(moved(sail(), at, 4.5))
    assert clean(traffic)["time"].to_list() == [t for n, t in enumerate(sail()["time"]) if n != at]
    assert traffic.tally.dropped == {"position jump": 1}


def test_two_ships_sharing_an_mmsi_are_two_tracks():
    later = NOON + timedelta(minutes=1)
    ships = sail(start=(-5, 48), every=120), sail(start=(2, 47.9), at=later, every=120)
    assert sizes(ships, "trips") == [30, 30]
    assert fleet_of(*ships).vessels["shared_identity"].to_list() == [True]


def test_a_ship_heard_twice_with_a_delay_is_one_ship():
    ship = sail(legs=[(90, 14, 200)])
    late = ship[50:150:4].with_columns(pl.col("time") + timedelta(seconds=630))
    assert not fleet_of(ship, late).vessels["shared_identity"].any()
    assert clean([ship, late]).equals(clean(ship))


def test_a_fast_ferry_is_not_a_string_of_jumps():
    assert len(clean(sail(legs=[(90, 48, 30)]))) == 30


def test_windows_are_clock_hours_of_fifteen_points_or_more():
    assert sizes(sail(at=NOON - timedelta(minutes=20), legs=[(90, 10, 94)])) == [20, 60]


def test_dense_feeds_are_thinned_to_one_fix_a_minute():
    traffic = read(sail(legs=[(90, 10, 360)], every=10))
    assert cut_tracks(traffic)["time"].dt.second().to_list() == [0] * 60
    assert traffic.tally.steps["windows"].dropped == {"thinned": 300}


@pytest.mark.parametrize(("pause", "expected"), [(9, [40]), (10, [20, 20])])
def test_windows_split_at_gaps_over_ten_minutes(pause, expected):
    assert sizes(sail(legs=[(90, 10, 20), (90, 0.2, pause), (90, 10, 20)])) == expected


def test_trips_end_at_stops_and_voyages_only_at_long_stays():
    rows = sail(legs=[(90, 10, 70), (90, 0, 3), (90, 10, 25), (90, 0, 400), (90, 10, 19)])
    assert sizes(rows, "trips") == [71, 26, 19]
    assert sizes(rows, "voyages") == [99, 19]


def test_trips_follow_a_sparse_feeds_rate():
    assert sizes(sail(legs=[(90, 10, 8)], every=900), "trips") == [8]


def test_only_the_papers_windows_drop_fixes_without_a_course():
    rows = sail().with_columns(cog=pl.when(pl.int_range(30) >= 5).then("cog"))
    assert (sizes(rows), sizes(rows, PAPER_WINDOWS)) == ([30], [25])


@pytest.mark.parametrize("dense_first", [False, True])
def test_dense_reports_cost_a_seldom_heard_ship_none_of_its_windows(dense_first):
    rows = sail(legs=[(90, 10, 300)])
    parts = [rows[:120], rows[120::15]] if dense_first else [rows[:180:15], rows[180:]]
    expected = [60, 60, 4, 4, 4] if dense_first else [4, 4, 4, 60, 60]
    assert sizes(parts, replace(WINDOWS, follow_rate=True, fewest_points=2)) == expected


@pytest.mark.parametrize(
    ("columns", "sources"),
    [([], {10: 8}), ([], {10: 7, 11: 8}), ([], {10: 12}), (["sog", "cog"], {10: 7, 11: 8})],
    ids=["late", "two late", "early", "positions only"],
)
def test_positions_out_of_order_are_dropped_and_counted(columns, sources):
    ship, lost = sail().drop(columns), list(sources)
    order = [sources.get(n, n) for n in range(30)]
    traffic = read(ship.with_columns(pl.col("lon").gather(order)))
    assert clean(traffic)["lon"].to_list() == [
        x for n, x in enumerate(ship["lon"]) if n not in lost
    ]
    assert traffic.tally.dropped == {"out of order": len(lost)}


@pytest.mark.parametrize("columns", [[], ["sog", "cog"]], ids=["reported", "positions only"])
@pytest.mark.parametrize(
    "legs",
    [
        [(90, 10, 10), (270, 10, 2), (90, 10, 10)],
        [(90, 8, 10), (270, 4, 1), (90, 8, 10)],
        [(90, 10, 10), *[(90 + 60 * n, 10, 1) for n in range(6)], (90, 10, 10)],
    ],
    ids=["doubling back", "going astern", "a round turn"],
)
def test_real_manoeuvres_lose_no_fix(columns, legs):
    rows = sail(legs=legs).drop(columns)
    assert len(clean(rows)) == len(rows)


def test_a_moored_ships_runaway_gps_is_no_second_hull():
    moored = sail(legs=[(0, 0, 200)])
    runaway = sail(start=(10.3, 55.1), legs=[(120, 8, 200)])[60:140]
    traffic = read([moored[:60], runaway, moored[140:]])
    assert clean(traffic).select("hull", "lon", "lat").unique().rows() == [(1, 10, 55)]
    assert traffic.tally.dropped == {"position jump": 80}


def test_a_moored_ship_and_another_under_its_id_both_stay():
    other = sail(start=(12, 56), at=NOON + timedelta(minutes=60, seconds=30), legs=[(0, 8, 80)])
    assert fleet_of(sail(legs=[(0, 0, 200)]), other).tracks.sizes.tolist() == [200, 80]


def test_a_stuck_gps_that_wakes_up_keeps_the_trip_home():
    rows = sail(legs=[(0, 0, 40), (90, 10, 30), (270, 10, 30), (0, 0, 40)])
    stuck = rows.with_columns(lon=pl.when(pl.int_range(140) < 60).then(10.0).otherwise("lon"))
    assert clean(stuck)["lon"][-70:].equals(rows["lon"][-70:])


@pytest.mark.parametrize("place", [(10.0, 55.0), (14.0, 57.0)])
@pytest.mark.parametrize("strays", [2, 4])
def test_next_weeks_data_does_not_change_which_positions_are_kept(place, strays):
    stray = sail(start=(14, 57), at=NOON + timedelta(seconds=30), legs=[(0, 0, strays)])
    today = pl.concat([sail(legs=[(0, 0, 8)]), stray])
    later = sail(start=place, at=NOON + timedelta(seconds=LOOK_AHEAD + 600), legs=[(0, 0, 300)])
    kept = clean(today)
    assert len(kept) == {2: 8, 4: 12}[strays]
    assert clean([today, later])["time"].to_list()[:-300] == kept["time"].to_list()


def test_cleaning_the_kept_fixes_and_the_jumps_again_changes_nothing():
    fleet = fleet_of(moved(moved(sail(), 9, 4.5), 10, 4.5).drop("sog", "cog"))
    again = fleet_of(
        *(each.to_frame().with_columns(mmsi=219000001) for each in (fleet.tracks, fleet.jumps))
    )
    assert again.tracks.to_frame().equals(fleet.tracks.to_frame())
    assert again.jumps.lat.tolist() == [59.5, 59.5]
