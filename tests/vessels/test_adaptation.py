import numpy as np
import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

from wakeline import VesselClassifier, classify, clean, sample
from wakeline.ais.ship_types import CLASSES
from wakeline.vessels.adaptation.likeness import Likeness
from wakeline.vessels.adaptation.neighbours import Neighbours
from wakeline.vessels.mismatch import mismatches
from wakeline.vessels.observations import feature_groups

ANSWER = ["predicted_type", "confidence", *(f"p_{name}" for name in CLASSES)]
DECLARED = pl.col("declared_type")


def local_fleet(seed, count=50):
    """Synthetic: in this sea the "tugs" race and the "ferries" dawdle, unlike any at home."""
    random, ships = np.random.default_rng(seed), []
    for number in range(count):
        for kind, (name, knots, lon) in enumerate([("towing", 21, 61.0), ("passenger", 3, 62.0)]):
            legs = [(random.uniform(0, 360), knots + random.uniform(-1, 1), 15) for _ in range(3)]
            start = lon + random.uniform(0, 0.2), 15 + random.uniform(0, 0.2)
            mmsi = 219000000 + 1000 * seed + 2 * number + kind
            ships.append(sail(mmsi, start, legs, every=120, declared_type=name, truth=name))
    return pl.concat(ships)


@pytest.fixture(scope="module")
def sea():
    return local_fleet(0)


def accuracy(table, sea):
    truth = sea.select("mmsi", "truth").unique()
    return (
        table.join(truth, "mmsi").select(pl.col("predicted_type").eq(pl.col("truth")).mean()).item()
    )


def declaring(sea, expression):
    return sea.with_columns(declared_type=expression.cast(pl.String)).drop("truth")


def test_it_learns_the_local_types_and_says_so(sea, caplog):
    assert accuracy(classify(declaring(sea, DECLARED), adapt=False), sea) < 0.5
    assert accuracy(classify(declaring(sea, DECLARED)), sea) > 0.95
    assert "adapted to the 100 moving vessels that declare" in caplog.text


def test_one_declaration_in_five_may_be_wrong(sea):
    lie = pl.col("mmsi").mod(8).replace_strict(range(8), CLASSES)
    lying = declaring(sea, pl.when(pl.col("mmsi") % 5 == 0).then(lie).otherwise(DECLARED))
    assert accuracy(classify(lying), sea) > 0.9


@pytest.fixture(scope="module")
def harbour():
    return clean(sample.hour).with_columns(DECLARED.cast(pl.String))


@pytest.mark.parametrize("instead", ["tanker", "towing", None])
def test_a_ship_is_not_judged_by_its_own_declaration(harbour, instead):
    before = classify(harbour)
    own = pl.col("mmsi") == before.filter(DECLARED == "passenger", pl.col("windows") > 0)["mmsi"][3]
    changed = pl.when(own).then(pl.lit(instead, pl.String)).otherwise(DECLARED)
    after = classify(harbour.with_columns(declared_type=changed))
    assert_frame_equal(after.filter(own)[ANSWER], before.filter(own)[ANSWER], abs_tol=1e-5)
    assert not after[ANSWER].equals(before[ANSWER])


def test_a_small_input_changes_nothing(sea):
    few = declaring(sea.filter(pl.col("mmsi") < 219000020), DECLARED)
    assert_frame_equal(classify(few), classify(few, adapt=False))


def test_declarations_that_are_all_nonsense_are_set_aside(harbour):
    silent = classify(harbour.drop("declared_type"))
    assert_frame_equal(
        classify(harbour.with_columns(declared_type=pl.lit("sailing")))[ANSWER], silent[ANSWER]
    )


def test_a_class_that_nobody_declares_is_still_found(harbour):
    hidden = classify(harbour.with_columns(DECLARED.replace("towing", None)))
    tugs = classify(harbour, adapt=False).filter(DECLARED == "towing", predicted_type="towing")
    assert len(tugs) > 5
    assert hidden.join(tugs, "mmsi", "semi")["predicted_type"].eq("towing").mean() > 0.8


def test_the_mix_moves_the_confidence_and_not_the_p_columns(harbour):
    """Among ferries alone nothing but the mix is learned, and the harbour is known water."""
    ferries = harbour.filter(declared_type="passenger")
    twice = pl.concat([ferries, ferries.with_columns(pl.col("mmsi") + 1, pl.col("lat") + 1e-5)])
    fixed, adapted = (
        classify(twice, adapt=each).drop_nulls("confidence") for each in (False, True)
    )
    assert_frame_equal(adapted[ANSWER[2:]], fixed[ANSWER[2:]], abs_tol=1e-4)
    assert (adapted["confidence"] >= adapted["p_passenger"]).all()
    assert adapted["confidence"].mean() > fixed["confidence"].mean()


def test_a_saved_adaptation_serves_later_files_and_keeps_its_promise(sea, run, tmp_path):
    declaring(sea, DECLARED).write_parquet(data := tmp_path / "ais.parquet")
    model = tmp_path / "own.model"
    assert run("classify", data, "--save-model", model).exit_code == 0
    later = local_fleet(1, 5)
    assert accuracy(classify(later.drop("declared_type", "truth"), model), later) == 1
    one = sea["mmsi"] == sea["mmsi"][0]
    lie = declaring(sea, pl.when(one).then(pl.lit("passenger")).otherwise(DECLARED))
    # Its first fix is gone, so only its id can find the fold that never saw it.
    again = sea.filter(one).drop("truth")[1:]
    other = VesselClassifier.load().adapted(lie)
    assert_frame_equal(classify(again, model)[ANSWER], other.predict(again)[ANSWER], abs_tol=1e-5)


def test_a_saved_adaptation_is_not_fed_back_and_knows_only_its_own_waters(harbour):
    saved = VesselClassifier.load().adapted(harbour)
    assert_frame_equal(saved.predict(harbour), classify(harbour))
    assert "does not know" in saved.predict(sail(start=(61, 15), legs=[(90, 14, 90)]))["note"][0]


def test_leaving_out_by_one_inverse_equals_fitting_afresh():
    random = np.random.default_rng(0)
    features = random.normal(size=(30, len(feature_groups()))).astype(np.float16)
    likeness, target, folds = (
        Likeness.of(features, features),
        random.random((30, 2)),
        np.arange(30) % 3,
    )
    kernel = likeness.kernel(features).astype(float)
    np.fill_diagonal(kernel, 1.3)
    coefficients, left_out = list(likeness.regressions([target] * 3, folds))[1]

    def fitted(rows):
        return np.linalg.solve(kernel[rows][:, rows], target[rows])

    np.testing.assert_allclose(coefficients[folds != 1], fitted(folds != 1), atol=1e-6)
    rest = (folds != 1) & (np.arange(30) != 0)
    np.testing.assert_allclose(left_out[0], kernel[0, rest] @ fitted(rest), atol=1e-6)


def test_neighbours_vote_and_a_vessel_does_not_count_itself():
    points = np.float32([[[10, 55]] * 2] * 3 + [[[20, 55]] * 2])
    neighbours, votes = Neighbours.of(points), np.eye(2)[[0, 0, 1, 1]]
    shares = neighbours.shares(votes, neighbours.rows(points), np.array([0.5, 0.5]), votes)
    np.testing.assert_allclose(shares[:, 0, 0], [1.5 / 3, 1.5 / 3, 2.5 / 3, 0.5], rtol=1e-6)


def judged(random, count, sharpness):
    """Synthetic probabilities that are calibrated, and the true classes drawn from them."""
    p = random.dirichlet([1 / sharpness] * 7, count)
    truth = (p.cumsum(axis=1) < random.random((count, 1))).sum(axis=1).clip(0, 6)
    return (
        np.pad(p, ((0, 0), (0, 1))),
        truth,
        pl.DataFrame({"length": [50.0] * count, "fastest": 20.0}),
    )


@pytest.mark.parametrize("overconfidence", [1, 1.3])
def test_few_truthful_ships_are_accused_even_by_an_overconfident_model(overconfidence):
    p, truth, vessels = judged(np.random.default_rng(0), 3000, 6)
    p = p**overconfidence / (p**overconfidence).sum(axis=1, keepdims=True)
    assert 0 < mismatches(p, truth, CLASSES, vessels).mean() <= 0.02


@pytest.mark.parametrize("share", [0.05, 0.3, 1])
def test_liars_are_caught_however_many_there_are(share):
    random = np.random.default_rng(0)
    p, truth, vessels = judged(random, 3000, 25)
    lies = random.random(len(p)) < share
    declared = (truth + lies * random.integers(1, 7, len(p))) % 7
    assert mismatches(p, declared, CLASSES, vessels)[lies].mean() > 0.75


@pytest.mark.parametrize(
    ("looks", "length", "knots", "accused"),
    [
        ("cargo", 150, 9, False),
        ("cargo", 150, 19, True),
        ("pleasure", 8, 25, False),
        ("pleasure", 40, 25, True),
    ],
)
def test_barges_and_assistance_boats_may_declare_towing(looks, length, knots, accused):
    p = np.full((1, 8), 1e-4) + np.eye(8)[[CLASSES.index(looks)]]
    vessel = pl.DataFrame({"length": [float(length)], "fastest": float(knots)})
    assert mismatches(p, np.array([CLASSES.index("towing")]), CLASSES, vessel).tolist() == [accused]
