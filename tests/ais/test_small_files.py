"""Many small files are read together, yet each may still differ from the others."""

import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, read
from wakeline.ais import inputs

SHIPS = [sail(219000001 + n, (5 + n / 10, 56), [(90, 12, 10), (20, 9, 10)]) for n in range(30)]
EXPECTED = clean(SHIPS)


def folder(tmp_path, change=lambda rows: rows):
    for number, rows in enumerate(SHIPS):
        text = (change(rows) if number == 17 else rows).write_csv()
        (tmp_path / f"{number:02}.csv").write_text(text.rstrip("\n") if number % 3 else text)
    return tmp_path


def test_they_are_opened_as_two_tables(tmp_path, monkeypatch):
    opened, tables_in = [], inputs.tables_in
    monkeypatch.setattr(inputs, "tables_in", lambda *given: opened.append(1) or tables_in(*given))
    assert_frame_equal(clean(folder(tmp_path)), EXPECTED)
    assert len(opened) == 2


@pytest.mark.parametrize(
    "column",
    [
        pl.col("sog") * 1852 / 3600,
        pl.col("sog") * 10,
        pl.col("time").dt.strftime("%m/%d/%Y %T"),
        pl.col("time").dt.epoch("s"),
    ],
)
def test_one_in_other_units(tmp_path, column):
    assert_frame_equal(clean(folder(tmp_path, lambda rows: rows.with_columns(column))), EXPECTED)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"lon": "lat", "lat": "lon"}, "swapped"),
        ({"lon": pl.col("lon").radians(), "lat": pl.col("lat").radians()}, "radians"),
        ({"time": pl.lit("soon")}, "unreadable"),
        ({"time": pl.col("time").dt.date()}, "without a time of day"),
    ],
)
def test_one_that_is_wrong_is_named(tmp_path, columns, said):
    with pytest.raises(WakelineError, match=rf"17\.csv: .*{said}"):
        read(folder(tmp_path, lambda rows: rows.with_columns(**columns)))


def test_one_ship_without_a_valid_number_is_dropped_as_in_one_file(tmp_path):
    traffic = read(folder(tmp_path, lambda rows: rows.with_columns(mmsi=1073709206)))
    assert traffic.tally.dropped == {"invalid id": 20}
