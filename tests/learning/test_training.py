import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from wakeline.errors import WakelineError
from wakeline.learning.examples import Examples, Recipe
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.learning.splits import balanced_weights
from wakeline.learning.training import train

pytestmark = pytest.mark.usefixtures("one_torch_thread")

POINTS = np.random.default_rng(0).normal(size=(193, 2)).astype(np.float32)
EXAMPLES = Examples((POINTS,), (POINTS[:, 0] > POINTS[:, 1]).astype(np.int64))
TRAINING, VALIDATION = EXAMPLES.take(np.arange(129)), EXAMPLES.take(np.arange(129, 193))
RECIPE = Recipe(learning_rate=0.02, batch_size=32, epochs=6)


def build():
    layers = nn.Linear(2, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.2), nn.Linear(16, 2)
    return nn.Sequential(*layers)


def logits(trained):
    return trained.network(torch.from_numpy(POINTS)).detach().numpy()


def jitter(stop_at=None):
    calls = []

    def augment(inputs, random):
        calls.append(1)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return (inputs[0] + random.normal(0, 0.1, inputs[0].shape).astype(np.float32),)

    return augment, calls


@pytest.mark.parametrize(
    "change",
    [{}, {"optimiser": "radam", "epochs": 20}, {"schedule": "one_cycle"}, {"bfloat16": True}],
)
def test_it_learns(change):
    trained = train(build, TRAINING, VALIDATION, replace(RECIPE, **change))
    assert trained.history[-1].validation_accuracy > 0.9


def test_the_seed_alone_decides_and_the_callers_generator_is_untouched():
    before = torch.get_rng_state()
    first, again, other = (train(build, TRAINING, None, replace(RECIPE, seed=s)) for s in (1, 1, 2))
    assert (logits(first) == logits(again)).all()
    assert (logits(first) != logits(other)).any()
    assert torch.equal(torch.get_rng_state(), before)


def test_early_stopping_keeps_the_best_epoch():
    contrary = replace(VALIDATION, labels=1 - VALIDATION.labels)
    stopped = train(build, TRAINING, contrary, replace(RECIPE, patience=2))
    assert len(stopped.history) == 3
    assert (
        logits(stopped) == logits(train(build, TRAINING, None, replace(RECIPE, epochs=1)))
    ).all()


def test_max_steps_ends_within_an_epoch():
    history = train(build, TRAINING, None, replace(RECIPE, max_steps=7)).history
    assert [epoch.steps for epoch in history] == [5, 7]


@pytest.mark.parametrize("resample", [False, True])
def test_weights_remove_the_prior(resample):
    labels = np.repeat([0, 1], [90, 10])
    blank = Examples((np.zeros((100, 2), np.float32),), labels, balanced_weights(labels))
    recipe = Recipe(learning_rate=0.1, schedule="one_cycle", epochs=100, resample=resample)
    bias = train(lambda: nn.Linear(2, 2), blank, None, recipe).network.bias
    assert bias.softmax(0)[0].item() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(("trouble", "batches"), [(None, 15), ("damage", 30), ("other data", 30)])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, trouble, batches):
    checkpoint, recipe = tmp_path / "checkpoint", replace(RECIPE, schedule="one_cycle")
    earlier = replace(TRAINING, labels=1 - TRAINING.labels) if trouble == "other data" else TRAINING
    with pytest.raises(KeyboardInterrupt):
        train(build, earlier, VALIDATION, recipe, augment=jitter(18)[0], checkpoint=checkpoint)
    if trouble == "damage":
        checkpoint.write_bytes(checkpoint.read_bytes()[:99])
    augment, calls = jitter()
    resumed = train(build, TRAINING, VALIDATION, recipe, augment=augment, checkpoint=checkpoint)
    unbroken = train(build, TRAINING, VALIDATION, recipe, augment=jitter()[0])
    assert len(calls) == batches
    assert resumed.history == unbroken.history
    assert (logits(resumed) == logits(unbroken)).all()
    assert not list(tmp_path.iterdir())


def test_hopeless_input_is_refused():
    with pytest.raises(WakelineError, match="fewer than two"):
        train(build, TRAINING.take([0]), None, RECIPE)
    with pytest.raises(WakelineError, match="diverged"):
        train(build, replace(EXAMPLES, inputs=(POINTS * np.nan,)), None, RECIPE)


def test_the_exported_graph_pickles_and_serves_threads():
    trained = train(build, TRAINING, None, RECIPE)
    model = OnnxModel(export_onnx(trained.network, TRAINING.inputs), batch_size=50).start()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(pickle.loads(pickle.dumps(model)), [POINTS] * 4))
    np.testing.assert_allclose(results, [logits(trained)] * 4, atol=1e-5)
    assert model(POINTS[:0]).shape == (0, 2)
