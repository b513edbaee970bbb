from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from builders import fleet_of, sail, two_lanes
from scipy.interpolate import CubicSpline
from sklearn.svm import SVC

from benchmarks.waterway_accuracy import count_right, lane_routes
from wakeline import WakelineError, WaterwayClassifier, assign_routes, learn_routes
from wakeline.geo.area import Area
from wakeline.learning.examples import Recipe
from wakeline.routes.waterways import networks
from wakeline.routes.waterways.inputs import Frame, spline_points, track_images
from wakeline.routes.waterways.model import TripModel
from wakeline.routes.waterways.networks import ResNet50
from wakeline.routes.waterways.splines import natural_splines
from wakeline.routes.waterways.svm import Svm

pytestmark = pytest.mark.usefixtures("one_torch_thread")

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def route_map():
    return learn_routes(two_lanes())


def test_the_papers_area_gives_the_papers_image_size():
    assert Frame.of(None, Area(-123.42, 48.90, -123.03, 49.06)).pixels == (112, 72)


@pytest.mark.parametrize("west", [10.0, 179.95])
def test_an_eastbound_trip_is_one_unbroken_row_even_across_the_antimeridian(west):
    trips = fleet_of(sail(start=(west, 0.075), legs=[(90, 30, 20)])).tracks
    (image,) = track_images(trips, Frame(west, 0.0, 0.1, 0.1))
    rows, columns = np.nonzero(image[..., 0])
    assert set(rows) == {28}  # a quarter of the way down
    assert columns.tolist() == list(range(112))  # and cut off at the edge
    assert image[28, 50].tolist() == [255, 255, 128]


def test_spline_points_are_spaced_by_distance_whatever_the_speed():
    trips = fleet_of(sail(start=(10, 0), legs=[(90, 2, 15), (90, 20, 15)])).tracks
    east = spline_points(trips, Frame.of(trips))[0, ::2]
    np.testing.assert_allclose(east, np.linspace(-1, 1, 50), atol=1e-4)


def test_the_splines_are_scipys():
    offsets = np.cumsum([0, 2, 3, 4, 200, 1])
    points = np.random.default_rng(0).normal(size=(offsets[-1], 2)).cumsum(axis=0)
    *found, lone = natural_splines(points.repeat(2, axis=0), 2 * offsets, 50)  # each point twice
    for spline, line in zip(found, np.split(points, offsets[1:-1])[:-1], strict=True):
        along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        expected = CubicSpline(along, line, bc_type="natural")(np.linspace(0, along[-1], 50))
        np.testing.assert_allclose(spline, expected, atol=1e-9)
    assert (lone == points[-1]).all()


@pytest.mark.parametrize("classes", [(0, 1), (0, 1, 3, 4)])
def test_the_saved_svm_answers_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    labels = random.choice(classes, 300)
    points = random.normal(labels[:, None] / 2, 1, (300, 4))
    expected = SVC().fit(points[:200], labels[:200]).predict(points)
    assert (Svm.fit(points[:200], labels[:200])(points).argmax(axis=1) == expected).all()


def test_resnet50_has_the_standard_number_of_weights():
    with torch.device("meta"):
        assert sum(weights.numel() for weights in ResNet50(1000).parameters()) == 25_557_032


def test_resnet50_learns_two_lanes_from_their_images(monkeypatch):
    # The same blocks, but few and narrow. The test above checks the real sizes.
    monkeypatch.setattr(networks, "_STAGES", ((8, 2), (12, 1), (16, 1)))
    trips, labels = fleet_of(two_lanes(12)).tracks, np.arange(12) % 2
    recipe = Recipe(learning_rate=0.01, schedule="one_cycle", epochs=60, patience=None)
    frame = Frame(10.0, 54.99, 0.6, 0.06)
    model = TripModel("resnet50", frame, recipe).fit(trips, labels, np.arange(12) >= 8)
    assert model.history_[-1].loss < model.history_[0].loss / 2
    assert model.predict(trips).tolist() == labels.tolist()


@pytest.mark.parametrize("network", ["dense", "svm"])
def test_train_then_assign_from_the_command_line(network, route_map, run, tmp_path):
    data, routes, model, out = (tmp_path / n for n in ("a.parquet", "map", "model", "out.csv"))
    two_lanes().write_parquet(data)
    route_map.save(routes)
    options = "--routes", routes, "--network", network, "--epochs", 60, "-o", model
    assert "agrees with the map on 100.0%" in run("routes", "train", data, *options).stdout
    run("routes", "assign", data, "--routes", routes, "--model", model, "-o", out)
    found = pl.read_csv(out)["route"].to_list()
    assert found == assign_routes(data, routes)["route"].to_list() == found[:2] * 20
    assert set(found) == set(route_map.ids)
    assert WaterwayClassifier.load(model).predict(data, routes)["route"].to_list() == found


def test_a_route_with_one_ship_is_learned_rather_than_held_out(route_map):
    rows = two_lanes(20).with_columns(
        time=pl.col("time") + pl.duration(hours=3 * (pl.col("mmsi") % 100)),
        mmsi=pl.when(pl.col("mmsi") % 2 == 1).then(219000099).otherwise("mmsi"),
    )
    for seed in range(3):
        classifier = WaterwayClassifier("svm", seed=seed).fit(rows, route_map)
        assert sorted(classifier.scores_.support) == [0, 2]
        assert classifier.predict(rows, route_map)["route"].n_unique() == 2


def test_what_cannot_work_is_refused(route_map, tmp_path):
    with pytest.raises(WakelineError, match="choose from resnet50, dense, svm"):
        WaterwayClassifier("vgg").fit(two_lanes(), route_map)
    with pytest.raises(WakelineError, match="Fewer than two of the map's routes"):
        WaterwayClassifier("svm").fit(two_lanes(6), route_map)
    with pytest.raises(WakelineError, match="--epochs"):
        WaterwayClassifier("dense", epochs=0).fit(two_lanes(), route_map)
    with pytest.raises(WakelineError, match="call fit or load"):
        WaterwayClassifier().save(tmp_path / "model")


def test_a_version_1_model_still_opens():
    path = FIXTURES / "waterways-v1.model"
    routes = WaterwayClassifier.load(path).predict_trips(fleet_of(two_lanes(4)).tracks)
    assert routes == ["west", "east", "west", "east"]


@pytest.mark.parametrize(
    ("learned", "given", "right"),
    [("aab", "aab", 3), ("aab", "bba", 0), ("aab", "aaa", 2), ("---", "---", 0), ("aaa", "aaa", 0)],
)
def test_the_accuracy_benchmark_gives_no_credit_for_a_missing_or_shared_route(
    learned, given, right
):
    truth = np.array(["north-east", "north-east", "south-west"])
    learned, given = (np.char.strip(list(routes), "-") for routes in (learned, given))
    assert count_right(given, truth, lane_routes(learned, truth)) == right
