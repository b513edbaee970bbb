import gzip
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from builders import sail
from hypothesis import given
from hypothesis import strategies as st

from wakeline import WakelineError, clean, read

NOAA = "MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status"
NOAA += ",Length,Width,Draft,Cargo,TransceiverClass"
DANISH = (
    "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Navigational status,ROT,SOG,COG,Heading"
)
DANISH += ",IMO,Callsign,Name,Ship type,Cargo type,Width,Length,Type of position fixing device"


def noaa(minute, mmsi=366999001, time=None, place="40.5,-74.0", motion="0.0,10.0,11", name="A"):
    time = time or f"2020-01-01T00:{minute:02}:00"
    return f"{mmsi},{time},{place},{motion},{name},,,70,0,100,20,5,70,A"


def danish(time, mobile="Class A", kind="Cargo"):
    return f"{time},{mobile},219000001,55.5,10.5,Moored,,0.0,10.0,11,Unknown,OXAB,A,{kind},,,,GPS"


@pytest.fixture
def file(tmp_path):
    def write(*lines):
        (path := tmp_path / "ais.csv").write_text("\n".join(lines) + "\n")
        return path

    return write


BAD_ROWS = [
    ("invalid id", noaa(40, mmsi="A12345678")),
    ("invalid id", noaa(41, mmsi="366999.5")),
    ("invalid id", noaa(42, mmsi="3669999990")),
    ("unreadable time", noaa(43, time="xx")),
    ("wrong number of fields", noaa(44).rpartition(",")[0]),
    ("wrong number of fields", noaa(45) + ",more"),
    ("repeated header", NOAA),
    ("no position", noaa(46, place="91,181")),
    ("duplicate", noaa(0)),
]


@pytest.mark.parametrize(("reason", "row"), BAD_ROWS)
def test_a_bad_row_is_counted_under_its_reason(file, reason, row):
    traffic = read(file(NOAA, noaa(0), noaa(1), row, noaa(2)))
    assert len(clean(traffic)) == 3
    assert (traffic.tally.read, traffic.tally.dropped) == (4, {reason: 1})


@given(st.permutations([*(row for _, row in BAD_ROWS), *map(noaa, range(20))]))
def test_rows_read_are_rows_kept_plus_rows_dropped(tmp_path_factory, rows):
    (path := tmp_path_factory.mktemp("rows") / "ais.csv").write_text("\n".join([NOAA, *rows]))
    traffic = read(path)
    assert len(clean(traffic)) == traffic.tally.kept == 20
    assert (traffic.tally.read, traffic.tally.dropped.total()) == (29, 9)


@pytest.mark.parametrize("name", ['THE 6" GUN', '"OPEN', 'SHUT"'])
def test_a_stray_quote_takes_no_row_with_it(file, name):
    assert len(clean(file(NOAA, noaa(0), noaa(1, name=name), noaa(2), noaa(3, name=name)))) == 4


def test_mostly_unreadable_rows_are_an_error(file):
    rows = [noaa(minute, time="soon") for minute in range(5)]
    with pytest.raises(WakelineError, match=r"ais\.csv.*--time-format"):
        read(file(NOAA, noaa(0), *rows))


def test_values_that_mean_unknown_are_null(file):
    row = clean(file(NOAA, noaa(0, motion="102.3,360.0,511")))
    assert row["sog", "cog", "heading"].row(0) == (None, None, None)


def test_negative_courses_and_speeds_from_noaa_are_repaired(file):
    rows = clean(file(NOAA, noaa(0, motion="-50.0,-60.6,11"), noaa(1, motion="-0.1,-49.6,11")))
    assert rows["sog", "cog"].rows() == [(52.4, 349.0), (None, None)]


def test_danish_dates_are_day_first_and_stations_are_set_aside(file):
    time = "03/04/2024 10:00:00"
    traffic = read(file(DANISH, danish(time), danish(time, "Base Station"), danish(time, "AtoN")))
    assert clean(traffic)["time", "nav_status"].rows() == [
        (datetime(2024, 4, 3, 10, tzinfo=UTC), 5)
    ]
    assert traffic.tally.dropped == {"not a ship": 2}


def test_the_old_danish_layout_has_no_header(file):
    row = (
        "03/04/2012 10:0{}:00;Class A;219000001;55,5;10,5;Moored;;0,0;10,0;11;Unknown;OXAB;A;Tanker"
    )
    rows = clean(file(*(row.format(n) + ";;20;100;GPS;5,0;KIEL;;AIS" for n in range(3))))
    assert rows["lon", "lat", "declared_type"].rows() == [(10.5, 55.5, "tanker")] * 3
    assert rows["time"][0] == datetime(2012, 4, 3, 10, tzinfo=UTC)


def test_an_ambiguous_date_is_refused_until_the_user_settles_it(file):
    path = file("mmsi,time,lon,lat", "219000001,03/04/2024 10:00,10,55")
    with pytest.raises(WakelineError, match="--time-format"):
        read(path)
    assert clean(path, time_format="%m/%d/%Y %H:%M")["time"][0].month == 3


@pytest.mark.parametrize("nothing", ["Undefined", "0", ""])
def test_the_real_type_beats_an_undefined_one(file, nothing):
    rows = (danish(f"13/04/2024 10:0{n}:00", kind=nothing if n else "Tanker") for n in range(4))
    assert clean(file(DANISH, *rows))["declared_type"].to_list() == ["tanker"] * 4


def test_missing_speed_and_course_are_derived_and_said_once():
    ships = [sail(mmsi, legs=[(45, 12, 9)]).drop("sog", "cog") for mmsi in (219000001, 219000002)]
    traffic = read(ships)
    rows = clean(traffic)
    assert rows["sog"].to_list() == pytest.approx([12] * 18, abs=0.05)
    assert rows["cog"].to_list() == pytest.approx([45] * 18, abs=0.2)
    assert traffic.tally.notes == ["No SOG or COG column: derived from the positions."]


def test_a_ship_with_an_odd_number_is_kept():
    assert clean(sail(1193046))["mmsi"].unique().to_list() == [1193046]


def cut_off_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ais.csv", sail().write_csv())
    path.write_bytes(path.read_bytes()[:-60])


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (lambda path: None, [], "not found"),
        (lambda path: path.write_text(""), [], "empty"),
        (lambda path: path.write_text(NOAA + "\n"), [], "no rows"),
        (
            lambda path: path.write_bytes(gzip.compress(sail().write_csv().encode())[:-40]),
            [],
            "cut off",
        ),
        (cut_off_zip, [], "cut off"),
        (lambda path: path.write_text(sail().write_csv(), "utf-16-le"), [], "--encoding utf-16-le"),
        (sail().drop("lat").write_csv, [], "no latitude column"),
        (sail().write_csv, ["--bbox=0,0,1,1"], "outside the area"),
    ],
)
def test_useless_input_is_named_and_an_earlier_output_stays(run, tmp_path, make, options, cause):
    make(path := tmp_path / "input.csv")
    (output := tmp_path / "out.csv").write_text("earlier")
    result = run("clean", path, *options, "-o", output)
    assert result.exit_code == 1
    assert "input.csv" in result.stderr
    assert cause in result.stderr
    assert output.read_text() == "earlier"
    assert {file.name for file in tmp_path.iterdir()} <= {"input.csv", "out.csv"}


@pytest.mark.parametrize(
    ("name", "cell"), [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), ("<b>A&B</b>", "<b>A&B</b>")]
)
def test_names_stay_text_in_csv_and_come_back_as_they_were(run, tmp_path, name, cell):
    sail(start=(-10, -20), name=name).write_parquet(tmp_path / "in.parquet")
    run("clean", tmp_path / "in.parquet", "-o", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["name", "lon"].row(0) == (cell, -10)
    assert clean(tmp_path / "out.csv").equals(clean(tmp_path / "in.parquet"))
