import numpy as np
import pytest
from builders import fleet_of, sail

from wakeline.vessels.ensemble.features import Features
from wakeline.vessels.ensemble.quantiles import RunSummary
from wakeline.vessels.ensemble.spatial_prior import Layer


@pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")
def test_runs_are_summarised_as_numpy_does():
    random, quantiles = np.random.default_rng(0), np.array([0.1, 0.5, 1.0])
    offsets = np.cumsum([0, 1, 2, 1, 60, 7, 130])
    values = random.random(offsets[-1], np.float32)
    values[[0, 2, *random.integers(4, len(values), 40)]] = np.nan
    expected = [
        [*np.nanquantile(run, quantiles), np.nanmean(run)]
        for run in np.split(values, offsets[1:-1])
    ]
    np.testing.assert_allclose(RunSummary(offsets, quantiles)(values), expected, rtol=1e-6)


def test_a_turn_of_exactly_180_degrees_keeps_its_sign():
    tracks = fleet_of(sail(legs=[(90, 10, 3), (270, 10, 3), (90, 10, 3)])).tracks
    assert Features(tracks).turn[[3, 6]].tolist() == [180, -180]


def test_the_prior_gives_each_cell_its_shares_and_an_unknown_cell_nothing():
    layer = Layer(np.array([10, 20]), np.array([[3, 1], [0, 2]], np.uint8))
    mixed, pure = [3 / 4.3, 1 / 4.3, np.log(5)], [0, 2 / 2.3, np.log(3)]
    found = layer.read(*np.unique([[20, 15, 10], [10, 99, 5]], return_inverse=True))
    none = [0, 0, 0]
    np.testing.assert_allclose(found, [[pure, none, mixed], [mixed, none, none]], rtol=1e-6)
