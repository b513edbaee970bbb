import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from builders import sail, two_kinds
from polars.testing import assert_frame_equal

from wakeline import (
    VesselClassifier,
    WakelineError,
    classify,
    clean,
    evaluate,
    read,
    sample,
    vessel_features,
)
from wakeline.learning.metrics import Scores
from wakeline.vessels.ensemble import training
from wakeline.vessels.ensemble.training_set import TrainingSets
from wakeline.vessels.labels import Labels
from wakeline.vessels.model import SHIPPED
from wakeline.vessels.seas import Seas
from wakeline.vessels.segments import ANY_RATE_WINDOWS

pytestmark = pytest.mark.usefixtures("one_torch_thread")

CLASSES = ["fishing", "towing", "sailing", "pleasure", "passenger", "cargo", "tanker", "other"]
CHANCES = [f"p_{name}" for name in CLASSES]
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def harbour():
    return clean(sample.hour)


@pytest.fixture(scope="module")
def trained():
    """Two such unlike kinds are told apart in a quarter of the usual batches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_STEPS", {name: n // 4 for name, n in training._STEPS.items()})
        yield VesselClassifier().fit(two_kinds(0))


def test_every_vessel_gets_a_row(harbour):
    table = classify(harbour, adapt=False)
    assert table["mmsi"].to_list() == sorted(set(harbour["mmsi"]))
    assert table.columns == [
        *("mmsi", "name", "imo", "first_seen", "last_seen", "declared_type", "predicted_type"),
        *("confidence", "mismatch", "shared_identity", "windows", *CHANCES, "note"),
        "undeclared_fishing",
    ]
    assert not table["mismatch"].has_nulls()
    still, moved = table.filter(pl.col("confidence").is_null()), table.drop_nulls("confidence")
    assert (
        still["predicted_type"].count()
        == still["p_cargo"].count()
        == still["note"].null_count()
        == 0
    )
    assert moved[CHANCES].sum_horizontal().to_numpy() == pytest.approx(1, abs=1e-4)
    assert moved["confidence"].equals(moved[CHANCES].max_horizontal())
    assert moved["predicted_type"].to_list() == [
        CLASSES[n] for n in moved[CHANCES].to_numpy().argmax(1)
    ]


def test_the_shipped_model_knows_ferries_from_tugs_in_another_season(harbour):
    result = evaluate(harbour, classes=["towing", "passenger"])
    assert result.vessels > 30
    assert result.per_vessel.scores.balanced_accuracy > 0.85
    assert SHIPPED.stat().st_size <= 5_000_000


def test_identity_and_declared_type_are_not_inputs(harbour):
    renamed = harbour.drop("name", "imo", "call_sign").with_columns(pl.col("mmsi") + 1)
    assert_frame_equal(classify(renamed)[CHANCES], classify(harbour)[CHANCES], abs_tol=1e-5)
    disguised = renamed.with_columns(declared_type=pl.lit("tanker"))
    assert_frame_equal(*(classify(rows, adapt=False)[CHANCES] for rows in (disguised, harbour)))


def test_the_size_of_the_hull_counts_unless_it_is_left_out():
    ship = sail(legs=[(90, 11, 120)], start=(5, 56))
    large, small = (ship.with_columns(length=metres) for metres in (230, 14))
    merchant = pl.col("p_cargo") + pl.col("p_tanker")
    assert (
        classify(large).select(merchant).item()
        > 0.8
        > 0.5
        > classify(small).select(merchant).item()
    )
    assert_frame_equal(classify(large, motion_only=True), classify(ship))


def test_swinging_at_anchor_is_not_being_under_way():
    anchored = sail(legs=[(course, 0.6, 1) for course in range(0, 1800, 10)])
    assert classify(anchored)["predicted_type", "windows"].rows() == [(None, 0)]
    assert classify(anchored, per="window").is_empty()


def test_thin_evidence_and_unfamiliar_waters_get_a_note():
    brief, long = (classify(sail(start=(61, 15), legs=[(90, 14, n)])) for n in (10, 600))
    assert brief["note"][0] == f"under way for under half an hour; {long['note'][0]}"
    assert long["note"][0] == "in waters that the model does not know"
    assert brief["confidence"][0] < long["confidence"][0]


@pytest.mark.parametrize(
    ("per", "rows", "speed"),
    [("vessel", 1, "day_speed_q50"), ("day", 2, "speed_q50"), ("window", 30, "speed_q50")],
)
def test_features_come_as_a_table(per, rows, speed):
    table = vessel_features(sail(legs=[(90, 9, 1800)], start=(-40, 30)), per=per)
    assert table[speed].to_list() == pytest.approx([np.log(1 + 9)] * rows)


def test_no_member_meets_its_own_fold_in_the_prior():
    with read(two_kinds(0)) as traffic:
        seas = Seas.sampled([traffic], Labels(), ["fishing", "cargo"])
    sets = TrainingSets(seas, 2, ANY_RATE_WINDOWS, 0)
    hours = sets.hours("windows")
    before = [sets.regional_features(hours, fold) for fold in (0, 1)]
    sets.visits.labels = np.where(sets.folds == 0, 1 - seas.labels, seas.labels)
    np.testing.assert_array_equal(sets.regional_features(hours, 0), before[0])
    assert not np.array_equal(sets.regional_features(hours, 1), before[1], equal_nan=True)


def test_a_window_is_judged_from_its_own_points():
    week = clean(sample.week, end="2020-12-01T15:00")
    whole = classify(week, per="window", min_points=15).filter(pl.col("start").dt.hour() == 14)
    alone = classify(week, per="window", min_points=15, start="2020-12-01T14:00")
    assert len(alone) > 10
    assert_frame_equal(alone, whole, abs_tol=1e-4)


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("tanker", True), ("passenger", False), ("other", False), (None, False)],
)
def test_mismatch(harbour, declared, expected):
    ferries = harbour.filter(declared_type="passenger").with_columns(
        declared_type=pl.lit(declared, pl.String)
    )
    sure = classify(ferries).filter(pl.col("p_passenger") > 0.8)
    assert len(sure) > 5
    assert sure["mismatch"].to_list() == [expected] * len(sure)


@pytest.mark.parametrize("minutes", [3, 10, 60])
def test_sparse_feeds_get_an_answer(minutes):
    table = classify(sail(legs=[(90, 12, 12)], every=60 * minutes))
    assert table["predicted_type"][0] in CLASSES


def test_a_trained_model_knows_new_vessels_and_survives_saving(trained, tmp_path):
    trained.save(tmp_path / "a.model")
    loaded, unseen = VesselClassifier.load(tmp_path / "a.model"), two_kinds(100)
    table = loaded.predict(unseen)
    assert table["predicted_type"].equals(table["declared_type"])
    assert_frame_equal(table, trained.predict(unseen))
    assert (loaded.classes_, loaded.scores_.vessels) == (("fishing", "cargo"), 20)


def test_evaluate_counts_the_vessels_that_the_model_was_trained_on(trained):
    result = trained.evaluate([two_kinds(7, 3), two_kinds(100, 2)])
    assert (result.vessels, result.in_training) == (10, 6)
    assert result.per_window.scores.confusion.tolist() == [[10, 0], [0, 10]]


def test_an_interrupted_training_resumes_to_the_same_model(trained, tmp_path, monkeypatch):
    fit, calls, checkpoint = training._fit_members, [], tmp_path / "checkpoint"

    def interrupted_once(*arguments):
        calls.append(arguments[1:3])
        if len(calls) == 2:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(training, "_fit_members", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        VesselClassifier().fit(two_kinds(0), checkpoint=checkpoint)
    resumed = VesselClassifier().fit(two_kinds(0), checkpoint=checkpoint)
    assert len(calls) == len(set(calls)) + 1
    assert not checkpoint.exists()
    assert_frame_equal(resumed.predict(two_kinds(100)), trained.predict(two_kinds(100)))


def test_own_labels_and_a_named_network_through_the_commands(run, tmp_path):
    (rows := two_kinds(0)).write_csv(data := tmp_path / "ais.csv")
    kind = pl.col("ship_type").replace_strict({30: "=trawler", 70: "liner"})
    rows.select(MMSI="mmsi", Label=kind).unique().write_csv(
        labels := tmp_path / "labels.csv", separator=";"
    )
    model = tmp_path / "own.model"
    assert (
        run("train", data, "--labels", labels, "--network", "fishnet", "-o", model).exit_code == 0
    )
    scores = json.loads(
        run("evaluate", data, "--labels", labels, "--model", model, "--json").stdout
    )
    assert scores["per_vessel"]["classes"] == ["=trawler", "liner"]
    assert scores["per_vessel"]["balanced_accuracy"] > 0.9


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ([], "Too few labelled vessels"),
        (["--classes", "cargo,boat"], "no class 'boat'"),
        (["--network", "gpt"], "no network 'gpt'"),
    ],
)
def test_training_that_cannot_work_says_why_and_writes_nothing(run, tmp_path, options, remedy):
    two_kinds(0, 2).write_csv(data := tmp_path / "ais.csv")
    result = run("train", data, *options, "-o", tmp_path / "a.model")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [data])
    assert remedy in result.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(WakelineError, match="'train' extra"):
        VesselClassifier().fit(two_kinds(0))


def test_conflicting_labels_are_refused():
    labels = pl.DataFrame({"mmsi": [219000001, 219000001], "label": ["cargo", "tanker"]})
    with pytest.raises(WakelineError, match="labelled both"):
        evaluate(sail(), labels=labels)


def test_a_damaged_model_is_one_sentence(run, tmp_path):
    (model := tmp_path / "a.model").write_bytes(SHIPPED.read_bytes()[:100_000])
    result = run("classify", sample.hour, "--model", model)
    assert result.exit_code == 1
    assert "is damaged" in result.stderr


@pytest.mark.parametrize("name", ["vessel-types-v1", "vessel-network-v1", "vessel-types-v2"])
def test_released_models_still_give_their_answers(name):
    table = classify(sample.hour, FIXTURES / f"{name}.model", adapt=False)
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    found = dict(table.select(pl.col("mmsi").cast(str), "p_towing").drop_nulls().rows())
    assert found == pytest.approx(expected, abs=1e-3)


def test_it_travels_to_danish_waters(reference):
    data = reference / "data/kattegat-2025-11.parquet"
    groups = pl.read_parquet(data).select(mmsi="MMSI", group="Group").unique()
    groups = groups.unique("mmsi", keep="none")
    table = (
        classify(data).join(groups, "mmsi").filter(pl.col("group").is_in(["Fishing", "Commercial"]))
    )
    truth, called = table["group"] == "Fishing", table["predicted_type"].eq_missing("fishing")
    others, fishing = Scores.of(truth.to_numpy().astype(int), called.to_numpy(), "ab").recall
    assert fishing >= 0.8
    assert others >= 0.95
