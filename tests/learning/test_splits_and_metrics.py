import json

import numpy as np
import pytest
from sklearn import metrics as reference

from wakeline.learning import splits
from wakeline.learning.metrics import Scores, calibration_error, intervals

CLASS_OF_VESSEL = np.repeat([0, 1, 2, 3], [40, 10, 2, 1])
VESSELS = np.random.default_rng(0).permutation(np.repeat(np.arange(53), np.arange(53) % 5 + 1))
LABELS = CLASS_OF_VESSEL[VESSELS]


def vessels_by_class(mask):
    return np.bincount(CLASS_OF_VESSEL[np.unique(VESSELS[mask])], minlength=4)


def test_folds_keep_vessels_whole_and_classes_even():
    fold = splits.vessel_folds(VESSELS, LABELS, 4)
    counts = np.array([vessels_by_class(fold == each) for each in range(4)])
    assert counts.sum() == 53
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_hold_out_leaves_every_class_something_to_train_on():
    held = splits.hold_out(VESSELS, LABELS)
    assert vessels_by_class(held).tolist() == [8, 2, 1, 0]
    assert vessels_by_class(~held).tolist() == [32, 8, 1, 1]


def test_splits_follow_the_seed_and_not_the_row_order():
    names = np.char.add("ship ", VESSELS.astype(str))
    held = splits.hold_out(names, LABELS, seed=1)
    assert (splits.hold_out(names[::-1], LABELS[::-1], seed=1) == held[::-1]).all()
    assert (splits.hold_out(names, LABELS, seed=2) != held).any()


def test_a_vessel_in_two_classes_stays_on_one_side():
    vessels, labels = np.repeat(np.arange(20), 2), np.tile([0, 1], 20)
    held = splits.hold_out(vessels, labels)
    assert (held[::2] == held[1::2]).all()
    assert held.sum() == 8


def test_three_ways_to_balance():
    assert vessels_by_class(splits.limit_vessels(VESSELS, LABELS, 5)).tolist() == [5, 5, 2, 1]
    assert set(np.bincount(LABELS[splits.undersample(LABELS)])) == {np.bincount(LABELS).min()}
    totals = np.bincount(LABELS, splits.balanced_weights(LABELS))
    np.testing.assert_allclose(totals, len(LABELS) / 4)
    shared = splits.balanced_weights(np.array([0, 0, 1]), np.array([1.0, 2.0, 9.0]))
    np.testing.assert_allclose(shared, [0.5, 1.0, 1.5])


def test_scores_match_scikit_learn():
    predicted = np.where(np.arange(len(LABELS)) % 3, LABELS, LABELS[::-1])
    scores = Scores.of(LABELS, predicted, "abcd")
    precision, recall, f1, _ = reference.precision_recall_fscore_support(
        LABELS, predicted, average=None
    )
    np.testing.assert_allclose(
        [scores.precision, scores.recall, scores.f1], [precision, recall, f1]
    )
    assert scores.accuracy == pytest.approx(reference.accuracy_score(LABELS, predicted))
    assert scores.balanced_accuracy == pytest.approx(
        reference.balanced_accuracy_score(LABELS, predicted)
    )


def test_an_absent_class_has_no_recall_and_saves_as_json():
    scores = Scores.of(np.array([0, 0, 1]), np.array([0, 2, 1]), "abc")
    saved = json.loads(json.dumps(scores.to_json(), allow_nan=False))
    assert saved["balanced_accuracy"] == 0.75
    assert saved["per_class"][2]["recall"] is None
    assert (Scores.from_json(saved).confusion == scores.confusion).all()


def test_more_hours_of_the_same_ships_do_not_narrow_the_interval():
    vessels = np.arange(400)
    truth, predicted = vessels % 2, np.where(vessels < 320, vessels % 2, 1 - vessels % 2)
    once = intervals(truth, predicted, vessels)
    binomial = 1.96 * np.sqrt(0.8 * 0.2 / 400)
    assert once["accuracy"] == pytest.approx((0.8 - binomial, 0.8 + binomial), abs=0.006)
    assert intervals(*(np.repeat(each, 9) for each in (truth, predicted, vessels))) == once


def test_calibration_weights_classes_equally():
    # Always 90% sure of class 0: calibrated by count, but half wrong once classes are equal.
    truth = np.repeat([0, 1], [9, 1])
    assert calibration_error(np.tile([0.9, 0.1], (10, 1)), truth) == pytest.approx(0.4)
    assert calibration_error(np.eye(2)[truth], truth) == 0
