"""Synthetic ships whose stops and trips are known, and the bundled week for the bounds."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from builders import NOON, fleet_of, sail

from wakeline import cut_tracks, read, sample
from wakeline.geo.area import Area
from wakeline.tracks.api import cutting_named, track_tables
from wakeline.tracks.cut import PAPER_TRIPS
from wakeline.tracks.segmentation import SEGMENTATION

METRES = 1 / 111_195  # in degrees of latitude


def minutes(times):
    return ((np.asarray(times) - NOON.timestamp()) / 60).round().tolist()


def spans(tracks):
    return list(zip(minutes(tracks.start), minutes(tracks.end), strict=True))


def positions_only(rows):
    return fleet_of(rows.drop("sog", "cog"))


def displaced(rows, east, north):
    return rows.with_columns(
        pl.col("lon") + east * METRES / np.cos(np.radians(55)), pl.col("lat") + north * METRES
    )


@pytest.mark.parametrize("every", [5, 60, 180, 900])
def test_a_call_is_found_at_any_rate_from_positions_alone(every):
    legs = [(90, 12, 3600 // every), (0, 0, 7200 // every), (20, 12, 3600 // every + 1)]
    fleet = positions_only(sail(legs=legs, every=every))
    assert spans(fleet.trips) == [(0, 60), (180, 240)]
    (stop,) = fleet.stops.to_dicts()
    assert minutes([stop["start"], stop["end"]]) == [60, 180]
    assert (stop["lon"], stop["lat"]) == pytest.approx((10.3485, 55), abs=1e-3)
    assert stop["complete"]


@pytest.mark.parametrize("every", [1, 3, 15])
def test_swinging_right_round_an_anchor_is_one_stop(every):
    # The tide turns every six hours and takes the ship across a 450 m circle at up to 1.5 knots.
    minute = np.arange(1440)
    angle = np.pi * (minute // 360 + np.clip(minute % 360 - 330, 0, 30) / 30)
    rows = displaced(sail(legs=[(0, 0, 1440)]), 450 * np.sin(angle), 450 * np.cos(angle))
    fleet = positions_only(rows[::every])
    assert (len(fleet.trips), fleet.stops["complete"].to_list()) == (0, [False])


def test_a_wandering_gps_with_a_spike_is_one_stop():
    east, north = np.random.default_rng(1).normal(0, 60, (2, 600))
    north[300] = 900
    fleet = positions_only(displaced(sail(legs=[(0, 0, 600)]), east, north))
    assert (len(fleet.trips), len(fleet.stops)) == (0, 1)


def test_a_stop_on_the_antimeridian_is_there():
    rows = sail(start=(179.99995, 0), legs=[(90, 0.01, 60)])
    assert abs(fleet_of(rows).stops["lon"].item()) == pytest.approx(180, abs=1e-3)


@pytest.mark.parametrize(
    ("unheard", "trips"),
    [
        ([(90, 12, 180)], [(0, 239)]),
        ([(90, 12, 60), (0, 0, 120)], [(0, 29), (210, 239)]),
        ([(90, 12, 90), (270, 12, 90)], [(0, 29), (210, 239)]),
    ],
    ids=["sailed through", "called somewhere", "went and came back"],
)
def test_a_gap_is_bridged_only_if_the_ship_kept_going(unheard, trips):
    rows = sail(legs=[(90, 12, 30), *unheard, (90, 12, 30)])
    fleet = positions_only(pl.concat([rows[:30], rows[210:]]))
    assert (spans(fleet.trips), len(fleet.stops)) == (trips, 0)


@pytest.mark.parametrize(("every", "fixes"), [(10, 72), (60, 12), (60, 3), (900, 3)])
def test_each_crossing_is_a_trip_though_no_fix_caught_the_ferry_stopped(every, fixes):
    fleet = positions_only(
        sail(legs=[(90, 10, fixes), (270, 10, fixes)] * 3 + [(0, 0, 1)], every=every)
    )
    crossing = every * fixes / 60
    assert spans(fleet.trips) == [(n * crossing, (n + 1) * crossing) for n in range(6)]


def test_berthing_manoeuvres_make_no_trips():
    backs_out, overshoots = [(270, 6, 3)], [(90, 6, 3), (270, 6, 3)]
    crossing = [(0, 0, 20), *backs_out, (90, 14, 25), *overshoots, (0, 0, 3), (0, 2, 4), (0, 0, 20)]
    fleet = positions_only(sail(legs=crossing))
    assert (len(fleet.trips), len(fleet.stops)) == (1, 2)


def test_a_trawlers_tows_are_one_trip():
    assert len(positions_only(sail(legs=[(90, 3, 60), (265, 3, 60)] * 3)).trips) == 1


def test_the_table_lists_the_fleets_trips_under_their_ids():
    rows = sail(legs=[(90, 10, 30), (0, 0, 30), (0, 10, 30)])
    listed = cut_tracks(rows, "trips").group_by("track", "trip", maintain_order=True).len()
    assert listed.rows() == [
        (1, "219000001-20240517T120000", 31),
        (2, "219000001-20240517T130000", 30),
    ]
    assert fleet_of(rows).stops["id"].to_list() == ["219000001-20240517T123000"]


def test_two_hulls_that_leave_in_the_same_second_have_different_ids():
    ids = fleet_of(sail(start=(-5, 48)), sail(start=(2, 48))).trip_ids
    assert ids.to_list() == ["219000001-20240517T120000", "219000001-20240517T120000-2"]


@pytest.mark.parametrize(
    ("cut", "options", "sizes"),
    [
        ("trips", {}, [71, 20]),
        ("trips", {"min_points": 21}, [71]),
        ("trips", {"max_gap": 600}, [20, 51, 20]),
        ("trips", {"min_speed": 3}, [41, 20]),
        ("trips", {"max_speed": 11}, [71]),
        ("trips", {"thin": 600}, [8, 3]),
        ("voyages", {}, [100]),
        ("voyages", {"max_gap": 600}, [20, 80]),
        (PAPER_TRIPS, {}, [20, 50, 20]),
    ],
)
def test_thresholds_are_options_and_every_fix_is_accounted_for(cut, options, sizes):
    rows = sail(legs=[(90, 10, 60), (90, 2, 30), (0, 0, 10), (0, 12, 20)])
    traffic = read(pl.concat([rows[:20], rows[40:]]))
    cutting = cutting_named(cut, **options)
    listed = pl.concat(track_tables(traffic, cutting, "position", False))
    assert listed.group_by("track", maintain_order=True).len()["len"].to_list() == sizes
    step = traffic.tally.steps[cutting.name]
    assert (step.kept, step.kept + step.dropped.total()) == (sum(sizes), 100)


def test_an_area_takes_part_of_a_trip_and_keeps_its_id():
    later = NOON + timedelta(hours=1)
    fleet = fleet_of(sail(start=(0, 0)), sail(219000002, legs=[(0, 10, 60)], at=later))
    inside, rows = fleet.trips_in(Area.from_bbox("9,55.1,11,56"))
    assert fleet.trip_ids.gather(rows).to_list() == ["219000002-20240517T130000"]
    assert spans(inside) == [(97, 119)]


def test_stops_and_trips_depend_only_on_nearby_days():
    (week,) = read(sample.week).map(lambda fleet: fleet)
    midweek = np.median(week.tracks.time)

    def found(fixes):
        fleet = replace(week, tracks=week.tracks.keep(fixes))
        trips = zip(fleet.trip_ids, fleet.trips.start, fleet.trips.end, strict=True)
        return {*trips, *fleet.stops.select("id", "start", "end", "lon").rows()}

    whole = found(week.tracks.time > 0)
    without_later = whole ^ found(week.tracks.time < midweek)
    without_earlier = whole ^ found(week.tracks.time > midweek)
    assert min(each[2] for each in without_later) > midweek - SEGMENTATION.look_ahead
    assert max(each[1] for each in without_earlier) < midweek + SEGMENTATION.look_back
    assert min(len(whole - without_later), len(whole - without_earlier)) > 1000


def test_min_speed_holds_between_sparse_fixes():
    rows = sail(legs=[(90, 4, 20)], every=900)
    assert len(cut_tracks(rows, "trips")) == 20
    assert cut_tracks(rows, cutting_named("trips", min_speed=5)).is_empty()


@pytest.mark.parametrize(("hours", "voyages"), [(None, 2), (7, 2), (12, 1)])
def test_max_gap_bridges_a_long_silence_in_a_voyage(hours, voyages):
    rows = pl.concat([sail(), sail(start=(10.3, 55), at=NOON + timedelta(hours=8.5))])
    found = cut_tracks(rows, cutting_named("voyages", max_gap=hours and hours * 3600))
    assert found["track"].n_unique() == voyages


def test_fixes_over_max_speed_are_counted_as_too_fast():
    with read(sail(legs=[(90, 10, 20), (90, 25, 7), (90, 10, 20)])) as traffic:
        cut_tracks(traffic, cutting_named("trips", max_speed=20))
        assert traffic.tally.steps["trips"].dropped == {"too fast": 7}


def test_a_track_that_begins_with_a_long_gap_under_way_begins_with_no_stop():
    fleet = fleet_of(sail(legs=[(90, 14, 240)]).filter(~pl.int_range(240).is_between(1, 179)))
    assert fleet.stops.is_empty() and len(fleet.trips) == 1
