"""Fitting the fishing network to labelled fixes. Importing this needs PyTorch."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import torch

from wakeline.compiled import Ints
from wakeline.learning.devices import one_thread
from wakeline.learning.examples import Examples, Recipe
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.learning.splits import balanced_weights
from wakeline.learning.training import train
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.augmentation import Augmentation
from wakeline.vessels.ensemble.features import as_matrix
from wakeline.vessels.ensemble.perceptron import Perceptron
from wakeline.vessels.fishing.detector import FishingDetector
from wakeline.vessels.fishing.features import FishingFeatures, by_the_minute

_RECIPE = Recipe("adamw", 1e-2, weight_decay=0.1, schedule="one_cycle", epochs=1, patience=None)
_STEPS, _HIDDEN, _NOISE, _HIDDEN_NOISE = 800, (32, 32), 0.4, 0.2
_MINUTES_APART, _PACES = (1, 2, 5, 10, 20, 30), (0.8, 1.0, 1.25)


def fit_detector(tracks: Tracks, fishing: Ints, fleets: Ints, seed: int = 0) -> FishingDetector:
    """`fishing` is 1, 0 or -1 for unknown at each fix. `fleets` numbers each track's source.

    Every source weighs the same, and so do its fishing and its other fixes.
    """
    numbered = replace(tracks, heading=np.arange(len(fishing), dtype=float))  # to find them again
    tables, labels, weights = [], [], []
    for number, (minutes, pace, without) in enumerate(
        product(_MINUTES_APART, _PACES, ((), ("sog",)))
    ):
        feed = Augmentation(60 * minutes, without=without, delay=377 * number, pace=pace)
        thinned, _ = by_the_minute(feed.apply(numbered))
        fixes = thinned.heading.astype(np.int64)
        known = fishing[fixes] >= 0
        tables.append(as_matrix(FishingFeatures(thinned).columns())[known])
        labels.append(fishing[fixes[known]])
        group = 2 * fleets[tracks.track_of_point[fixes[known]]] + labels[-1]
        weights.append(balanced_weights(group) / len(group))
    features, label, odds = np.vstack(tables), np.concatenate(labels), np.concatenate(weights)
    drawn = np.random.default_rng(seed).choice(
        len(odds), _STEPS * _RECIPE.batch_size, p=odds / odds.sum()
    )
    values = torch.from_numpy(features[drawn])
    noise = torch.full((values.shape[1],), _NOISE)
    build = partial(Perceptron, values.mean(0), values.std(0), noise, 2, _HIDDEN, _HIDDEN_NOISE)
    examples = Examples((features[drawn],), label[drawn])
    with one_thread():
        network = train(build, examples, None, replace(_RECIPE, seed=seed), title="fishing").network
    return FishingDetector(OnnxModel(export_onnx(network, (features[:2],))))
