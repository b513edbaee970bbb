"""Which column is what, who is a ship, and where the particulars lie."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from builders import NOON, sail
from polars.testing import assert_frame_equal

from wakeline import WakelineError, classify, clean, read

ROWS = sail(legs=[(80, 12, 8)])
EXPECTED = clean(ROWS)


@pytest.mark.parametrize(
    ("role", "name", "how"),
    [
        ("time", "ais_pos_timestamp", "for the time"),
        ("time", "emitted", "for the time"),
        ("mmsi", "target_mmsi_code", "by the words in its name"),
        ("mmsi", "transponder", "by its values"),
        ("lon", "corrected longitude", "by the words in its name"),
        ("sog", "lastPositionSpeed", "by the words in its name"),
    ],
)
def test_words_or_values_settle_a_role_and_a_note_says_so(role, name, how):
    traffic = read(ROWS.rename({role: name}))
    assert_frame_equal(clean(traffic), EXPECTED)
    (note,) = traffic.tally.notes
    assert f"'{name}'" in note
    assert how in note


def test_columns_about_something_else_take_no_role():
    others = dict.fromkeys(["wind_speed", "avg_sog", "port_name", "dest_lat", "trip_length"], 3.0)
    rows = ROWS.drop("sog").with_columns(eta_time=NOON, mothership_mmsi=219000009, **others)
    assert_frame_equal(clean(rows[rows.columns[::-1]]), clean(ROWS.drop("sog")))


def test_a_row_number_is_no_id():
    numbered = ROWS.with_row_index("id")
    assert_frame_equal(clean(numbered.rename({"mmsi": "unit"})), EXPECTED)
    with pytest.raises(WakelineError, match="--column id=NAME"):
        read(numbered.drop("mmsi"))


def test_two_numbers_in_one_column():
    rows = ROWS.drop("mmsi").with_columns(pl.lit("9074729 / 219000001").alias("IMO / MMSI"))
    assert clean(rows)["mmsi", "imo"].row(0) == (219000001, 9074729)


def test_a_file_without_a_header_loses_no_row(tmp_path):
    rows = sail(start=(-122.41234, 47.61234)).drop("sog", "cog")
    rows.write_csv(path := tmp_path / "ais.csv", include_header=False)
    assert_frame_equal(clean(path), clean(rows))
    ROWS.write_csv(path, include_header=False)
    with pytest.raises(WakelineError, match="--column lon=NAME"):
        read(path)


@pytest.mark.parametrize("place", ["MMSI=219000001/Segment=0/a.parquet", "219000001.parquet"])
def test_the_id_in_the_path(tmp_path, place):
    ROWS.drop("mmsi").write_parquet(tmp_path / place, mkdir=True)
    assert_frame_equal(clean(tmp_path), EXPECTED)


def test_particulars_in_the_path(tmp_path):
    ROWS.write_parquet(tmp_path / "ship_type=Oil%20tanker/a.parquet", mkdir=True)
    assert clean(tmp_path)["declared_type"][0] == "tanker"


@pytest.mark.parametrize(
    "row",
    [
        {"lat": 43.079167, "ns": "S", "lon": 75.5, "ew": "W"},
        {"lat": 4304.75, "a1": "S", "lon": 7530.0, "a2": "W"},
        {"lat_deg": 43, "lat_min": 4.75, "lon_deg": 75, "lon_min": 30, "hemisphere": "SW"},
        {"Latitude (S)": 43.079167, "Longitude (W)": 75.5},
        {"lat": "4304.75S", "lon": "07530.00W"},
        {"lat": "430445S", "lon": "0753000W"},
        {"lat": -43.079167, "lon": 75.5, "Longitude hemisphere": "West", "source": "N"},
    ],
)
def test_hemispheres_and_minutes(row):
    rows = clean(pl.DataFrame({"mmsi": 219000001, "time": NOON, **row}))
    assert rows["lon", "lat"].row(0) == pytest.approx((-75.5, -43.079167))


def test_a_column_of_s_for_satellite_is_no_hemisphere():
    assert_frame_equal(clean(ROWS.clone().insert_column(4, pl.Series("via", ["S"] * 8))), EXPECTED)


FLEET = np.random.default_rng(0).integers(367_000_000, 368_000_000, 12)


def fleet(ids):
    return pl.DataFrame({"mmsi": ids}).with_columns(time=NOON, lon=10.0, lat=55.0)


@pytest.mark.parametrize(
    "ids",
    [
        FLEET[:1].astype(np.float32),
        FLEET.astype(np.float32).astype(np.float64),
        [f"{float(str(np.float32(number))):.1f}" for number in FLEET],
        [f"{number:.6E}" for number in FLEET[:2]],
        [f"{number:.2E}" for number in FLEET],
    ],
)
def test_rounded_ids_are_refused(ids):
    with pytest.raises(WakelineError, match="rounded"):
        read(fleet(ids))


def test_ids_with_all_their_digits_are_not_rounded():
    assert clean(fleet(["3.67752411E8", "3.677524E8"]))["mmsi"].to_list() == [367752400, 367752411]
    assert len(clean(fleet(FLEET // 1000 * 1000))) == len(FLEET)


def test_aircraft_aids_and_beacons_are_not_ships_but_other_odd_numbers_stay():
    odd = [9123456, 111111111, 982191234, 999999999]
    traffic = read(fleet([111219501, 992191234, 970011234, 972011234, *odd]))
    assert clean(traffic)["mmsi"].to_list() == odd
    assert traffic.tally.dropped == {"not a ship": 4}
    assert len(clean(fleet([992191234]).with_columns(msg_type=1))) == 1


@pytest.mark.parametrize(
    ("declared", "kind"),
    [
        *[("non_fishing", None), ("NonFishing", None), ("drifting_longlines", "fishing")],
        *[("38", "fishing"), ("39", "other"), ("4", "other"), ("15", None), ("拖网", "fishing")],
        *[("Wood Chips Carrier", "cargo"), ("LNG Carrier", "tanker"), ("Yacht", "pleasure")],
        *[("Fishery Patrol Vessel", "other"), ("Sailing yacht", "sailing")],
        ("Not party to conflict", "other"),
    ],
)
def test_types(declared, kind):
    traffic = read(sail(ship_type=declared))
    assert (clean(traffic)["declared_type"][0], traffic.tally.notes) == (kind, [])


def test_marks_among_ships():
    kinds = ["Cardinal Mark W", "Beacon, Port Hand", "Light, with Sectors", "Buoy-Laying Vessel"]
    rows = clean(fleet(FLEET[:4]).with_columns(vessel_type=pl.Series(kinds)))
    assert rows["mmsi"].to_list() == [FLEET[3]]


@pytest.mark.parametrize(
    "column", [{"ship_type": "Kahn"}, {"length": "large"}, {"hull_type_x": 7}, {"length_ft": 90}]
)
def test_a_type_or_size_that_is_not_understood_is_named(column):
    (note,) = read(sail(**column)).tally.notes
    assert f"'{next(iter(column))}'" in note
    assert "not understood" in note


@pytest.mark.parametrize(
    "names",
    [
        "A B C D",
        "dim_bow dim_stern dim_port dim_star",
        "refA refB refC refD",
        "Dimension_to_Bow Dimension_to_stern Dimension_to_port Dimension_to_starboard",
    ],
)
def test_size_from_four_distances(names):
    rows = clean(sail(**dict(zip(names.split(), (80, 20, 7, 9), strict=True))))
    assert rows["length", "beam"].row(0) == (100, 16)


def test_particulars_in_a_table_of_their_own():
    static = {"shipname": "ONE", "shiptype": 70, "width": 16, "draught": 55, "destination": "KIEL"}
    register = pl.DataFrame({"mmsi": [219000001, 219000002], **static})
    traffic = read([register, ROWS])
    columns = "name", "declared_type", "beam", "draught", "destination"
    assert clean(traffic)[columns].rows() == [("ONE", "cargo", 16, 5.5, "KIEL")] * len(ROWS)
    assert traffic.tally.dropped == {"static report": 2}
    assert classify(traffic)["mmsi"].to_list() == [219000001]
    with pytest.raises(WakelineError, match="has no time or longitude or latitude"):
        read(register)


def test_draught_and_destination_hold_until_the_next_report():
    ports = [None, "A", "A", None, "B", "B", "A", None]
    expected = ["A"] * 4 + ["B"] * 2 + ["A"] * 2
    rows = pl.concat(
        [ROWS.with_columns(destination=pl.Series(ports)), sail(219000002)[:1]], how="diagonal"
    )
    assert clean(rows.reverse())["destination"].to_list() == [*expected, None]
    times = [NOON + timedelta(minutes=minute) for minute in (0.5, 3.5, 5.5)]
    reports = pl.DataFrame({"mmsi": [219000001] * 3, "time": times, "destination": ["A", "B", "A"]})
    for source in ([ROWS, reports], pl.concat([reports, ROWS], how="diagonal")):
        assert clean(source)["destination"].to_list() == expected


def test_long_range_reports_have_their_own_unknown_speed_and_give_way_to_precise_ones():
    rows = sail(every=240, legs=[(90, 12, 6)])[[0, 1, 3, 5]].with_columns(
        msg_type=pl.Series([1, 27, 27, 1]), sog=pl.Series([12, 12, 63, 12])
    )
    traffic = read(rows)
    assert clean(traffic)["sog"].to_list() == [12, None, 12]
    assert traffic.tally.dropped == {"coarse position": 1}


def test_a_folder_never_replaces_the_id_of_its_files(tmp_path):
    rows = pl.concat([ROWS, sail(219000002)])
    rows.rename({"mmsi": "vessel"}).write_parquet(tmp_path / "id=7/a.parquet", mkdir=True)
    assert_frame_equal(clean(tmp_path), clean(rows))


@pytest.mark.parametrize("place", [{"position": "55N 10E"}, {"easting": 1, "northing": 2}])
def test_positions_that_are_not_understood_are_no_table_of_particulars(place):
    with pytest.raises(WakelineError, match="no longitude or latitude"):
        read([ROWS, sail(name="ONE", **place).drop("lon", "lat", "sog", "cog")])


def test_an_id_that_never_repeats_loses_to_one_that_does():
    rows = ROWS.with_columns(OBJECTID=pl.int_range(8) ** 2, mmsi=-7).rename({"mmsi": "CRAFT_ID"})
    assert clean(rows)["mmsi"].to_list() == [-7] * 8


def test_an_empty_column_gives_way_to_its_synonym():
    early = pl.int_range(8) < 3
    rows = ROWS.with_columns(longitude=pl.when(early).then("lon"), lon=pl.when(~early).then("lon"))
    rows = rows.with_columns(vessel_type=None, ship_type=70)
    assert_frame_equal(clean(rows), clean(ROWS.with_columns(ship_type=70)))


@pytest.mark.parametrize(
    "columns",
    [{"AIS.TYPE": 70}, {"AISTYPE": 70}, {"SHIPTYPE": 7, "TYPE_NAME": "Bulk Carrier"}],
)
def test_types_under_confusing_names(columns):
    assert clean(sail(**columns))["declared_type"][0] == "cargo"


def test_a_count_of_messages_is_not_their_type():
    assert len(clean(sail().with_row_index("message_id", 1))) == 30


@pytest.mark.parametrize("geometry", ["SRID=4326;POINT({} {})", "c({}, {})"], ids=["PostGIS", "R"])
def test_points_as_other_programs_write_them(geometry):
    rows = ROWS.with_columns(geometry=pl.format(geometry, "lon", "lat"), lon=None, lat=None)
    assert_frame_equal(clean(rows), EXPECTED)


def test_a_table_as_r_writes_it(tmp_path):
    rows = ROWS.with_columns(pl.col("time").dt.strftime("%F %T"), row=pl.int_range(8).cast(str))
    header = " ".join(f'"{name}"' for name in ROWS.columns)
    body = rows["row", *ROWS.columns].write_csv(separator=" ", include_header=False)
    (tmp_path / "ais.txt").write_text(f"{header}\n{body}")
    assert_frame_equal(clean(tmp_path), EXPECTED)
