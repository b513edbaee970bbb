"""Times, units and coordinates are settled by all the rows, in whatever order they come."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from builders import NOON, sail
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, read
from wakeline.ais import files
from wakeline.ais.schema import evidence

LEGS = [(80, 12, 40), (170, 9, 40), (300, 14, 40)]
ROWS = pl.concat([sail(219000001 + n, (10 + n, 55), LEGS) for n in range(3)]).sort("time", "mmsi")
EXPECTED = clean(ROWS)


@pytest.fixture(params=["in order", "backwards", "shuffled"])
def saved(request, tmp_path, monkeypatch):
    """Save rows as a CSV whose first block is a small part of it."""
    monkeypatch.setattr(files, "_FIRST_BLOCK_BYTES", 2000)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 5000)

    def save(rows):
        if request.param != "in order":
            shuffled = rows.sample(fraction=1, shuffle=True, seed=0)
            rows = rows.reverse() if request.param == "backwards" else shuffled
        rows.write_csv(path := tmp_path / "ais.csv")
        return path

    return save


def notes_and_rows(source, **options):
    traffic = read(source, **options)
    return " ".join(traffic.tally.notes), clean(traffic)


def test_swapped_coordinates_are_refused_and_the_remedy_works(saved):
    path = saved(ROWS.rename({"lon": "lat", "lat": "lon"}))
    with pytest.raises(WakelineError, match="swapped; give --column 'lon=lat' --column 'lat=lon'"):
        read(path)
    assert_frame_equal(clean(path, columns=["lon=lat", "lat=lon"]), EXPECTED)
    assert clean(path, position_unit="degrees")["lon"][0] == 55


@pytest.mark.parametrize("lacking", ["sog", "cog"])
def test_speed_or_course_alone_shows_a_swap(lacking):
    with pytest.raises(WakelineError, match="swapped"):
        read(ROWS.drop(lacking).rename({"lon": "lat", "lat": "lon"}))


def test_radians_are_refused_until_the_option_or_the_name_says_so(saved):
    rows = ROWS.with_columns(pl.col("lon", "lat").radians())
    with pytest.raises(WakelineError, match="--position-unit radians"):
        read(saved(rows))
    assert_frame_equal(clean(rows, position_unit="radians"), EXPECTED)
    assert_frame_equal(clean(rows.rename({"lon": "lon_rad", "lat": "lat_rad"})), EXPECTED)


def test_ships_in_the_gulf_of_guinea_are_not_in_radians():
    rows = sail(start=(1.0, 0.9), legs=LEGS)
    assert clean(rows)["lon"].equals(rows["lon"])


@pytest.mark.parametrize("column", ["sog", "cog"])
def test_a_column_of_zeros_is_derived_while_ships_move(saved, column):
    notes, rows = notes_and_rows(saved(ROWS.with_columns(pl.lit(0.0).alias(column))))
    assert_frame_equal(rows, clean(ROWS.drop(column)))
    assert f"'{column}' is 0" in notes


def test_one_ship_without_speed_is_the_same_in_one_file_or_many():
    rows = ROWS.with_columns(sog=pl.col("sog") * (pl.col("mmsi") != 219000001))
    assert_frame_equal(clean(rows.partition_by("mmsi")), clean(rows))


@pytest.mark.parametrize(("factor", "minute"), [(10, 60), (10, 112), (1.852, 60)])
def test_speeds_that_change_unit_are_refused(saved, factor, minute):
    late = pl.col("time") >= NOON + timedelta(minutes=minute)
    with pytest.raises(WakelineError, match=r"partly.*--speed-unit"):
        read(saved(ROWS.with_columns(sog=pl.col("sog") * pl.when(late).then(factor).otherwise(1))))


def test_a_unit_shows_though_the_ships_lie_still_at_first(saved):
    rows = sail(legs=[(0, 0, 300), (90, 8, 20)])
    assert_frame_equal(clean(saved(rows.with_columns(pl.col("sog") * 10))), clean(rows))


def test_files_in_different_units():
    first, *others = ROWS.partition_by("mmsi")
    assert_frame_equal(clean([*others, first.with_columns(pl.col("sog") * 10)]), EXPECTED)


@pytest.mark.parametrize(("start", "course"), [((179, 0), 90), ((1, 0), 270)])
def test_longitudes_that_pass_180_only_late(saved, start, course):
    rows = sail(start=start, legs=[(course, 13, 300)])
    assert 0 < (rows["lon"] < 0).sum() < 30
    assert_frame_equal(clean(saved(rows.with_columns(pl.col("lon") % 360))), clean(rows))


def test_the_sample_does_not_depend_on_the_order_of_rows(monkeypatch):
    monkeypatch.setattr(evidence, "SAMPLE_ROWS", 50)
    random = np.random.default_rng(0)
    ships = random.integers(0, 2**63, 40, np.uint64)[random.integers(0, 40, 2000)]
    time = random.uniform(0, 86_400, 2000)

    def drawn(order):
        sample = evidence.Sample()
        for chunk in np.array_split(order, 7):
            rows, keys = sample.choose(ships[chunk], time[chunk], time[chunk])
            sample.add(evidence.Fixes(np.array([keys, chunk[rows]])))
        return sorted(sample.fixes().ship)

    assert 50 <= len(drawn(np.arange(2000))) < 100
    assert drawn(np.arange(2000)) == drawn(random.permutation(2000))


def late_by(seconds, spread):
    lags = np.random.default_rng(0).uniform(seconds, seconds + spread, len(ROWS)).round()
    return ROWS["time"] + pl.Series(lags * 1e6).cast(pl.Int64).cast(pl.Duration("us"))


@pytest.mark.parametrize("lacking", [[], ["sog", "cog"]])
@pytest.mark.parametrize("name", ["seen_time", "sent"])
def test_the_time_that_agrees_with_the_movement_beats_a_better_name(saved, name, lacking):
    rows = ROWS.rename({"time": name}).with_columns(timestamp=late_by(10, 100)).drop(lacking)
    notes, rows = notes_and_rows(saved(rows))
    assert_frame_equal(rows, clean(ROWS.drop(lacking)))
    assert f"'{name}' agrees best with the movement" in notes


def test_among_times_that_all_agree_the_fix_beats_its_storage():
    others = {"created_at": late_by(600, 0), "vessel_timestamp": late_by(-900, 0)}
    rows = pl.DataFrame(others).hstack(ROWS.rename({"time": "position_timestamp"}))
    assert_frame_equal(clean(rows), EXPECTED)


def test_two_nameless_times_that_both_agree_are_refused():
    with pytest.raises(WakelineError, match="'p' and 'q' could each be"):
        read(ROWS.rename({"time": "p"}).with_columns(q=late_by(3600, 0)))


def dated(written_as, *days):
    rows = pl.concat(sail(at=datetime(*day, 10, tzinfo=UTC), legs=[(0, 0, 40)]) for day in days)
    return rows.with_columns(pl.col("time").dt.strftime(written_as))


def days_in(source, **options):
    dates = clean(source, **options)["time"].dt.date().unique().sort()
    return [date.timetuple()[:3] for date in dates]


DAY_FIRST, MONTH_FIRST = "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"


@pytest.mark.parametrize(
    ("written_as", "days"),
    [
        (DAY_FIRST, [(2024, 4, 11), (2024, 4, 12), (2024, 4, 13)]),
        (MONTH_FIRST, [(2024, 4, 11), (2024, 4, 12), (2024, 4, 13)]),
        ("%y/%m/%d %H:%M", [(2023, 1, 11), (2023, 1, 12)]),
        ("%d/%m/%y %H:%M", [(2011, 1, 23), (2011, 1, 24)]),
        ("%m/%d/%y %H:%M", [(2024, 5, 17)]),
        ("%d.%m.%y %H:%M", [(2024, 5, 7)]),
    ],
)
def test_a_file_that_settles_the_order_of_its_dates(saved, written_as, days):
    assert days_in(saved(dated(written_as, *days))) == days


def test_a_year_of_two_digits_could_be_a_day():
    rows = dated("%y/%m/%d %H:%M", (2023, 1, 11))
    with pytest.raises(WakelineError, match=r"day first or year first.*'%y/%m/%d %H:%M'"):
        read(rows)
    assert days_in(rows, time_format="%y/%m/%d %H:%M") == [(2023, 1, 11)]


def test_two_orders_in_one_file_are_refused(saved):
    rows = pl.concat([dated(DAY_FIRST, (2024, 4, 13)), dated(MONTH_FIRST, (2024, 4, 14))])
    with pytest.raises(WakelineError, match="some dates day first and some month first"):
        read(saved(rows))


def test_each_file_may_have_its_own_order_but_must_show_it():
    first = dated(DAY_FIRST, (2024, 4, 13))
    assert days_in([first, dated(MONTH_FIRST, (2024, 4, 14))]) == [(2024, 4, 13), (2024, 4, 14)]
    with pytest.raises(WakelineError, match="'04/05/2024 10:00' could be"):
        read([first, dated(MONTH_FIRST, (2024, 4, 5))])


@pytest.mark.parametrize("written_as", [DAY_FIRST, MONTH_FIRST])
def test_a_run_of_daily_files_shares_its_order(written_as):
    days = [(2024, 4, day) for day in range(1, 14)]
    assert days_in([dated(written_as, day) for day in days]) == days


def test_a_danish_file_saved_again_with_american_dates(tmp_path):
    def danish(day):
        rows = dated("%-m/%-d/%Y %H:%M", day).rename({"time": "# Timestamp"})
        return rows.with_columns(pl.lit("Class A").alias("Type of mobile"))

    assert days_in(danish((2024, 4, 26))) == [(2024, 4, 26)]
    with pytest.raises(WakelineError, match="--time-format"):
        read(danish((2024, 4, 3)))
    danish((2024, 4, 3)).write_csv(path := tmp_path / "aisdk-2024-04-03.csv")
    assert days_in(path) == [(2024, 4, 3)]


@pytest.mark.parametrize("written_as", ["%m%d %H:%M:%S", "%m-%d %H:%M", "%b %d %H:%M:%S"])
def test_times_without_a_year_need_one(written_as):
    rows = dated(written_as, (2020, 2, 29))
    with pytest.raises(WakelineError, match=r"no year.*--year"):
        read(rows)
    assert days_in(rows, year=2020) == [(2020, 2, 29)]


def test_a_second_file_that_has_lost_its_times_of_day_is_refused():
    with pytest.raises(WakelineError, match="without a time of day"):
        read([dated("%F %T", (2024, 4, 1)), dated("%F", (2024, 4, 2))])


def test_a_time_in_six_columns():
    parts = "year", "month", "day", "hour", "minute", "second"
    rows = ROWS.with_columns(getattr(pl.col("time").dt, part)().alias(part) for part in parts)
    assert_frame_equal(clean(rows.drop("time")), EXPECTED)


@pytest.mark.parametrize("every", [10, 60])
def test_a_swap_is_not_explained_away_by_odd_units(every):
    """Swapped, this ship would make sense in metres a second and tenths of a degree."""
    rows = sail(start=(5, 56), legs=[(90, 12, 8)], every=every)
    with pytest.raises(WakelineError, match="swapped"):
        read(rows.rename({"lon": "lat", "lat": "lon"}))


def test_an_aircraft_says_nothing_about_the_unit_of_speed():
    aircraft = sail(111219501, legs=[(90, 120, 30)]).rename({"sog": "speed"})
    assert_frame_equal(clean([ROWS, aircraft]), EXPECTED)


@pytest.mark.parametrize("written_as", ["%F %T CEST", "%a %b %e %T CEST %Y"])
def test_zones_by_their_letters(written_as):
    local = pl.col("time").dt.convert_time_zone("Europe/Oslo").dt.strftime(written_as)
    assert_frame_equal(clean(ROWS.with_columns(local)), EXPECTED)


def test_a_column_of_zones_makes_the_time_local():
    rows = ROWS.with_columns(pl.col("time").dt.strftime("%F %T"))
    assert_frame_equal(clean(rows.with_columns(timezone=pl.lit("UTC"))), EXPECTED)
    with pytest.raises(WakelineError, match="--time-zone"):
        read(rows.with_columns(timezone=pl.lit("UTC+8")))
