"""Synthetic ships in mid-ocean, judged by their own tracks and by each other."""

from datetime import timedelta

import polars as pl
import pytest
from builders import NOON, sail

from wakeline import WakelineError, find_anomalies

OCEAN, HARBOUR = (-30.0, 40.0), (-74.05, 40.66)
KM = 1 / 111.195  # in degrees of latitude
COLUMNS = ["mmsi", "start", "end", "route", "score", "flagged", "reason", "explanation"]
COLUMNS += ["time", "lon", "lat"]


def ship(legs, mmsi=1, north=0.0, start=OCEAN, **more):
    return sail(mmsi, (start[0], start[1] + north * KM), legs, **more)


def judge(*frames, **options):
    return find_anomalies(pl.concat(frames, how="diagonal"), [], **options)


def alarms(*frames):
    return dict(judge(*frames).filter("flagged")["mmsi", "reason"].iter_rows())


def without(frame, first, last):
    """Nothing is heard between these minutes."""
    gap = (NOON + timedelta(minutes=minutes) for minutes in (first, last))
    return frame.filter(~pl.col("time").is_between(*gap, closed="none"))


def test_a_plain_voyage_has_a_row_and_no_reason():
    table = find_anomalies(ship([(90, 12, 61)]))
    assert table.columns == COLUMNS
    assert table.row(0) == (1, NOON, NOON + timedelta(hours=1), None, 0.0, False, *[None] * 5)


@pytest.mark.parametrize("fixes", [1, 2, 5])
@pytest.mark.parametrize("per", ["voyage", "event"])
def test_a_ship_that_never_moves_is_no_alarm(fixes, per):
    table = find_anomalies(ship([(0, 0, fixes)]).drop("sog", "cog"), per=per)
    assert table.columns[: len(COLUMNS)] == COLUMNS
    assert not table["flagged"].any()


def test_drifting_broadside():
    (row,) = judge(ship([(90, 1.5, 61)], heading=0.0)).iter_rows(named=True)
    assert (row["flagged"], row["reason"]) == (True, "drifting")
    assert row["explanation"].startswith("drifted 2.8 km towards 090° in 60 min at 1.5 kn, 90° off")


def test_drifting_without_a_heading_needs_a_passage_before_it():
    slowing = [(90, knots, 3) for knots in range(12, 1, -1)]
    assert alarms(ship([(90, 12, 60), *slowing, (160, 1, 180)])) == {1: "drifting"}
    assert alarms(ship([(160, 1, 180)])) == {}


def test_steaming_slowly_and_swinging_at_anchor_are_not_drifting():
    swing = [(course % 360, 0.5, 5) for course in range(0, 720, 20)]
    assert alarms(ship([(90, 1.5, 90)], heading=90.0), ship(swing, 2, 50, heading=0.0)) == {}


CRASH = [(90, 14, 40), (90, 0, 30)]


@pytest.mark.parametrize("columns", [(), ("sog", "cog")])
def test_a_sudden_stop(columns):
    (row,) = judge(ship(CRASH).drop(columns)).iter_rows(named=True)
    assert (row["flagged"], row["reason"]) == (True, "sudden_stop")
    assert abs(row["time"] - NOON - timedelta(minutes=40)) <= timedelta(minutes=2)


def test_a_reported_stop_that_the_positions_deny_says_so():
    glitch = pl.when(pl.int_range(pl.len()) == 20).then(60.0).otherwise(0.0)
    (text,) = judge(ship([(0, 0, 40)]).with_columns(sog=glitch))["explanation"]
    assert "from 60.0 to 0.0 kn in 60 s, but its positions show no movement" in text


def test_ordinary_stops_are_no_alarm():
    gently = [(90, 14, 40), *((90, knots, 2) for knots in range(13, 0, -1)), (90, 0, 30)]
    assert alarms(ship(gently)) == {}
    assert alarms(ship(CRASH, declared_type="pleasure")) == {}
    assert alarms(ship([(0, 14, 8), (0, 0, 10), (180, 14, 8), (0, 0, 10)] * 4, start=HARBOUR)) == {}
    assert alarms(*(ship(CRASH, mmsi, mmsi * 0.6) for mmsi in range(1, 6))) == {}


def test_a_jump_is_found_though_cleaning_removes_it():
    off = pl.when(pl.int_range(pl.len()) == 30).then(500 * KM).otherwise(0)
    (row,) = judge(ship([(90, 12, 60)]).with_columns(pl.col("lat") + off)).iter_rows(named=True)
    assert (row["flagged"], row["reason"]) == (True, "position_jump")
    assert "1 position out of its reach, 500 km away" in row["explanation"]


def test_a_jump_that_lasts():
    later = ship([(90, 12, 60)], north=80, at=NOON + timedelta(hours=1))
    assert alarms(ship([(90, 12, 60)]), later) == {1: "position_jump"}


def test_two_ships_on_one_mmsi():
    other = ship([(0, 10, 30)], north=300, every=120, at=NOON + timedelta(minutes=1))
    table = judge(ship([(0, 10, 30)], every=120), other)
    assert table["flagged", "reason"].rows() == [(True, "shared_identity")] * 2
    assert table["explanation"].str.contains("another ship, (299|300|301) km away").all()


@pytest.mark.parametrize("start", [OCEAN, (179.6, 0.0)])
def test_silence_counts_only_while_others_are_heard(start):
    own, *others = (ship([(90, 12, 240)], mmsi, 2 * mmsi, start) for mmsi in (1, 2, 3))
    own = without(own, 60, 180)
    (row,) = judge(own, *others).filter("flagged").iter_rows(named=True)
    assert (row["mmsi"], row["reason"], row["time"]) == (1, "silence", NOON + timedelta(hours=1))
    assert row["explanation"].startswith("silent for 2.0 h after making 12.0 kn, and next heard 44")
    assert alarms(own) == {}
    assert alarms(own, *(without(other, 60, 180) for other in others)) == {}


def test_a_sparse_feed_is_not_silence():
    seldom = ship([(90, 12, 240)]).gather_every(50)
    assert alarms(seldom, ship([(90, 12, 240)], 2, 2)) == {}


def rendezvous(mmsi, north, start=OCEAN, **more):
    slowing = [(90, knots, 3) for knots in range(10, 0, -1)]
    return ship([(90, 10, 30), *slowing, (90, 0.1, 120), (90, 10, 30)], mmsi, north, start, **more)


@pytest.mark.parametrize("start", [OCEAN, (179.873, 0.0)])
def test_two_ships_lingering_together(start):
    table = judge(rendezvous(1, 0, start), rendezvous(2, 0.1, start)).sort("mmsi")
    assert table["flagged", "reason"].rows() == [(True, "meeting")] * 2
    assert "with 2, as close as 100 m" in table["explanation"][0]


def test_not_meetings():
    assert alarms(rendezvous(1, 0), rendezvous(2, 2)) == {}
    assert alarms(rendezvous(1, 0), rendezvous(2, 0.1, at=NOON + timedelta(hours=5))) == {}
    assert alarms(rendezvous(1, 0), rendezvous(2, 0.1, declared_type="towing")) == {}
    assert alarms(*(rendezvous(mmsi, 0.3 * mmsi) for mmsi in range(1, 7))) == {}


def test_the_false_alarm_rate_moves_the_threshold_and_not_the_score():
    strict, lax = (judge(ship(CRASH), false_alarm_rate=rate) for rate in (1e-9, 0.05))
    assert strict["score"].equals(lax["score"])
    assert (strict["flagged"].item(), lax["flagged"].item()) == (False, True)


@pytest.mark.parametrize(
    "options", [{"false_alarm_rate": rate} for rate in (0, 5, float("nan"))] + [{"per": "ship"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(WakelineError, match="not "):
        judge(ship(CRASH), **options)


def side_by_side(first, second):
    legs = [(90, 12, 90), (90, 0.3, 240), (90, 12, 90)]
    return ship(legs, 1, **first), ship(legs, 2, north=0.08, **second)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"type": 80, "status": 3}, {"type": 80, "status": 3}, 2),
        ({"type": 80, "status": 5}, {"type": 80, "status": 5}, 2),
        ({"type": 30, "status": 7}, {"type": 80, "status": 0}, 2),
        ({"type": 30, "status": 0}, {"type": 30, "status": 0}, 0),
    ],
)
def test_transfers_at_sea_are_meetings_and_fishing_side_by_side_is_not(first, second, expected):
    assert list(alarms(*side_by_side(first, second)).values()).count("meeting") == expected


def test_asking_about_one_ship_keeps_its_witnesses(run, tmp_path):
    pl.concat(side_by_side({}, {})).write_csv(tmp_path / "ais.csv")
    run("anomalies", tmp_path / "ais.csv", "--mmsi", 2, "-o", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["mmsi", "reason"].rows() == [(2, "meeting")]


@pytest.mark.parametrize(("status", "expected"), [(0, {}), (2, {1: "drifting"})])
def test_a_tug_adrift_counts_when_it_says_so(status, expected):
    assert alarms(ship([(180, 1.5, 360)], heading=90.0, type=52, status=status)) == expected


def test_an_event_names_the_trip_that_it_happened_on():
    frame = ship([(90, 12, 30), (90, 0, 60), *CRASH])
    events = judge(frame, per="event").sort("time")
    assert events["reason"].to_list() == ["sudden_stop"] * 2
    assert events["trip"].to_list() == ["1-20240517T120000", "1-20240517T133000"]


def test_a_ship_at_rest_has_events_on_no_trip():
    off = pl.when(pl.int_range(pl.len()) == 150).then(500 * KM).otherwise(0)
    frame = ship([(90, 12, 30), (90, 0, 240)]).with_columns(pl.col("lat") + off)
    assert judge(frame, per="event").filter(reason="position_jump")["trip"].to_list() == [None]


def test_hulls_that_share_an_mmsi_are_compared_only_while_both_are_heard():
    here = ship([(0, 0, 800)], every=120, at=NOON - timedelta(hours=1))
    away = [
        ship([(0, 10, 30)], north=north, every=120, at=NOON + timedelta(hours=hours, minutes=1))
        for hours, north in ((0, 1000), (8, -5000))
    ]
    events = judge(here, *away, per="event").filter(reason="shared_identity")
    visitors = events.filter((pl.col("lat") - OCEAN[1]).abs() > 1).sort("time")
    kilometres = visitors["explanation"].str.extract(r"([\d,]+) km").str.replace(",", "")
    assert kilometres.cast(int).to_list() == pytest.approx([1000, 5000], abs=20)


def test_a_moored_ships_findings_share_a_row_until_a_long_pause():
    off = pl.when(pl.int_range(pl.len()).is_in([30, 200, 900])).then(500 * KM).otherwise(0)
    frame = ship([(0, 0, 1000)]).with_columns(pl.col("lat") + off)
    assert len(judge(frame, per="event")) == 3
    assert judge(frame).sort("start")["start"].dt.hour().to_list() == [12, 2]
