"""What `clean` writes gives the answers of the raw input, without being read like it."""

import json
from datetime import timedelta
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from builders import NOON, sail
from polars.testing import assert_frame_equal

from wakeline import (
    WakelineError,
    classify,
    clean,
    cut_tracks,
    find_anomalies,
    read,
    sample,
    write_cleaned,
)
from wakeline.store import parts
from wakeline.tracks import traffic

EVENING = NOON + timedelta(hours=11)
WILD = pl.when(pl.int_range(120) == 40).then(pl.col("lat") + 1).otherwise("lat")
# Synthetic, across midnight: a wild fix, two ships under one id, and a ship without a position.
RAW = pl.concat(
    [
        sail(219000001, legs=[(90, 12, 120)], at=EVENING, ship_type=70).with_columns(lat=WILD),
        sail(219000002, (11, 56), [(0, 9, 120)], at=EVENING, destination="KIEL"),
        sail(219000002, (13, 54), [(90, 7, 120)], at=EVENING + timedelta(seconds=20)),
        sail(219000003, (181, 91), [(0, 0, 1)], at=EVENING, name="UNSEEN"),
        sail(219000004, (12, 55), [(45, 5, 120)], at=EVENING, draught=4.5),
    ],
    how="diagonal_relaxed",
)


def answers(source, **options):
    with read(source, **options) as opened:
        tables = clean(opened), cut_tracks(opened, "trips"), classify(opened)
        return [*tables, find_anomalies(opened, per="event")]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_frame_equal(one, other)


@pytest.fixture
def cleaned(tmp_path):
    write_cleaned(RAW, path := tmp_path / "day.parquet")
    return path


@pytest.mark.parametrize("part_rows", [100, 10**6])
def test_the_same_answers_with_no_reading_or_cleaning(cleaned, monkeypatch, part_rows):
    expected = answers(RAW)
    assert {"position_jump", "shared_identity"} <= set(expected[3]["reason"])
    assert 219000003 in expected[2]["mmsi"]
    monkeypatch.setattr(parts, "PART_ROWS", part_rows)
    monkeypatch.delattr(traffic, "Inputs")
    monkeypatch.setattr(traffic, "clean_rows", lambda *_, **__: pytest.fail("cleaned again"))
    assert_same(answers(cleaned), expected)
    assert_same(answers(cleaned.parent), expected)


def test_real_traffic_through_the_command(run, tmp_path):
    run("clean", sample.hour, "-o", path := tmp_path / "hour.parquet")
    assert_same(answers(path), answers(sample.hour))


def test_it_is_an_ordinary_file(cleaned):
    assert_frame_equal(pl.from_arrow(pq.read_table(cleaned)), clean(RAW))


@pytest.mark.parametrize("lacking", [[], ["sog", "cog"]])
def test_tracks_continue_across_a_folder_of_days(tmp_path, lacking):
    raw = RAW.drop(lacking)
    for day in ("2024-05-17", "2024-05-18"):
        write_cleaned(
            raw.filter(pl.col("time").dt.strftime("%F") == day), tmp_path / f"{day}.parquet"
        )
    assert_same(answers(tmp_path), answers(raw))


def test_filters_apply_as_to_the_raw_input(cleaned):
    options = {"mmsi": [219000001, 219000002], "end": "2024-05-17"}
    assert_same(answers(cleaned, **options), answers(RAW, **options))


@pytest.mark.parametrize(
    "edit", [lambda rows: rows[:50], lambda rows: rows.take([*range(len(rows))][::-1])]
)
def test_a_file_that_another_library_has_edited_is_read_like_any_other(cleaned, edit):
    pq.write_table(edited := edit(pq.read_table(cleaned)), cleaned, store_schema=True)
    assert_frame_equal(clean(cleaned), clean(pl.from_arrow(edited)))


def test_a_later_version_is_refused(cleaned):
    metadata = pl.read_parquet_metadata(cleaned)
    about = json.loads(metadata["wakeline"]) | {"version": 2}
    pl.read_parquet(cleaned).write_parquet(cleaned, metadata={"wakeline": json.dumps(about)})
    with pytest.raises(WakelineError, match="later Wakeline"):
        read(cleaned)


def test_its_source_is_never_overwritten(cleaned):
    with pytest.raises(WakelineError, match="one of the inputs"):
        write_cleaned(cleaned, cleaned)


def test_a_file_of_version_1_opens_whole():
    saved = Path(__file__).parents[1] / "fixtures" / "cleaned-v1.parquet"
    events = find_anomalies(saved, per="event")
    assert {"position_jump", "shared_identity"} <= set(events["reason"])
    assert classify(saved).filter(mmsi=219000003)["name"].item() == "UNSEEN"
    assert_frame_equal(clean(saved), pl.read_parquet(saved))
