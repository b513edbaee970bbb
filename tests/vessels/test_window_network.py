import json
from dataclasses import replace

import numpy as np
import pytest
from builders import fleet_of, sail

from wakeline.learning.examples import Recipe
from wakeline.tracks.cut import WINDOWS
from wakeline.vessels.networks import Scheme
from wakeline.vessels.networks.inputs import Scaling
from wakeline.vessels.networks.model import WindowNetwork

pytestmark = pytest.mark.usefixtures("one_torch_thread")

SMALL = Scheme(blocks=1, lstm_layers=1, heads=2, attention_width=8, lstm_width=8, block_width=16)


def windows_of(*legs):
    ships = [sail(219000001 + number, legs=each) for number, each in enumerate(legs)]
    return fleet_of(*ships).cut(WINDOWS)


def test_scaling_comes_from_training_windows_and_clips_the_rest():
    scaling = Scaling.of(windows_of([(90, 5, 20)], [(90, 15, 30)]))
    steps, lengths = scaling.inputs(windows_of([(90, 7, 16)], [(90, 30, 18)]))
    assert lengths.tolist() == [16, 18]
    assert steps[:, 0, 2].tolist() == pytest.approx([0.2, 1.0])
    assert steps[0, :3, 4].tolist() == pytest.approx([0, 1 / 29, 2 / 29])
    assert not steps[0, 16:].any()


def test_a_turn_through_north_is_small_and_none_leaks_between_windows():
    windows = windows_of([(355, 10, 8), (5, 10, 8)], [(180, 4, 16)])
    steps, _ = Scaling.of(windows, motion=True).inputs(windows)
    turn, acceleration = steps[..., 5], steps[..., 6]
    assert np.argwhere(turn).tolist() == [[0, 8]]
    assert turn[0, 8] == pytest.approx(np.arcsinh(10 / 2) / 3)
    assert not acceleration.any()


@pytest.mark.parametrize(
    "model",
    [
        WindowNetwork("fishnet"),
        WindowNetwork("pgru"),
        WindowNetwork(SMALL, Recipe(learning_rate=0.02, epochs=40), as_published=True),
    ],
)
def test_it_tells_slow_ships_from_fast_and_comes_back_from_its_saved_form(model):
    labels = np.arange(24) % 2
    windows = windows_of(*([(90, 3 + 12 * k + n / 24, 16 + n)] for n, k in enumerate(labels)))
    held = np.arange(24) >= 18
    expected = model.fit(windows, labels, 2, held).log_probabilities(windows)
    assert (expected.argmax(axis=1) == labels).all()
    settings, members = model.saved()
    restored = WindowNetwork.restore(json.loads(json.dumps(settings)), members)
    np.testing.assert_array_equal(restored.log_probabilities(windows), expected)
    assert restored.log_probabilities(windows.take([])).shape == (0, 2)
    unknown = replace(windows, sog=windows.sog * np.nan, cog=windows.cog * np.nan)
    assert (restored.log_probabilities(unknown).argmax(axis=1) == labels).all()
