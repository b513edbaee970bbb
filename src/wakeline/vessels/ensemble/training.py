"""Fitting the ensemble. Importing this needs PyTorch.

Each member of a network leaves out one fold of the vessels. The same training thus gives the
network, and for every vessel the prediction of a member that never saw it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray

from wakeline.compiled import Ints
from wakeline.learning.checkpoints import fingerprint, load_checkpoint, save_checkpoint
from wakeline.learning.examples import Examples, Recipe
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.learning.splits import balanced_weights, vessel_folds
from wakeline.learning.training import train
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting
from wakeline.vessels.calibration import Evidence
from wakeline.vessels.ensemble.model import KINDS, SCOPES, Ensemble, Kind, Scope, blend
from wakeline.vessels.ensemble.perceptron import Average, Perceptron
from wakeline.vessels.ensemble.spatial_prior import CellVisits
from wakeline.vessels.ensemble.training_set import FOLDS, VARIANTS, TrainingSet
from wakeline.vessels.segments import rest_hours

progress = logging.getLogger("wakeline.progress")

_RECIPE = Recipe("adamw", 4e-3, weight_decay=0.3, schedule="one_cycle", epochs=1, patience=None)
# Batches, for an input of `_FULL_SIZE` vessel-days.
_STEPS = {
    "windows-regional": 5000,
    "windows-global": 2400,
    "rests-regional": 900,
    "rests-global": 900,
}
_FULL_SIZE = 6000
# The prior's columns tell single vessels apart, so they are memorised unless the noise is strong.
_NOISE, _PRIOR_NOISE = 0.25, 1.0
_DAYS_PER_PART = 1000


def fit_ensemble(
    days: Tracks,
    labels: Ints,
    classes: int,
    cutting: Cutting,
    seed: int,
    checkpoint: Path | None = None,
) -> tuple[Ensemble, Evidence, Ints]:
    """Learn from tracks of a day at most, whose `vessel` is a row of `labels`.

    Also returns the out-of-fold evidence about every vessel, and each vessel's fold. With a
    `checkpoint`, each finished network is kept there, and the same call carries on from it.
    """
    rows = np.array_split(np.arange(len(days)), len(days) // _DAYS_PER_PART + 1)
    numbered = replace(days, vessel=np.arange(len(days)))
    parts = [numbered.take(part) for part in rows]
    by_vessel = [replace(part, vessel=days.vessel[part.vessel]) for part in parts]
    visits = CellVisits(by_vessel, labels, classes)
    folds = vessel_folds(np.arange(len(labels)), labels, FOLDS, seed)

    run = fingerprint(days.time, days.lon, days.lat, days.sog, days.vessel, labels, cutting, seed)
    done = (checkpoint and load_checkpoint(checkpoint, run)) or {}
    networks, out_of_fold = {}, list[Any]()
    rested = np.unique(days.vessel[np.concatenate([rest_hours(part).vessel for part in parts])])
    resting = np.bincount(labels[rested], minlength=classes)
    for kind in KINDS:
        if kind == "rests" and resting.min() < FOLDS:
            out_of_fold += [np.zeros((0, classes)), np.zeros(0, np.int64)]
            continue
        progress.info("Computing the features of %s", kind)
        training_set = TrainingSet.of(kind, parts, days.vessel, visits, folds, cutting, seed)
        logits = {}
        for scope in SCOPES:
            if (name := f"{kind}-{scope}") not in done:
                steps = round(_STEPS[name] * np.clip(np.sqrt(len(days) / _FULL_SIZE), 0.02, 1.5))
                with _one_thread():
                    done[name] = _fit_members(
                        training_set, kind, scope, labels, folds, classes, steps, seed
                    )
                if checkpoint:
                    save_checkpoint(checkpoint, run, done)
            networks[kind, scope], logits[scope] = OnnxModel(done[name][0]), done[name][1].numpy()
        own = training_set.variant == 0
        blended = blend(logits["regional"], logits["global"], training_set.coverage[own])
        out_of_fold += [blended, training_set.vessel[own]]
    if checkpoint:
        checkpoint.unlink()
    prior = visits.prior(np.ones(len(labels), dtype=bool))
    return Ensemble(prior, networks), Evidence(*out_of_fold), folds


def _fit_members(
    training_set: TrainingSet,
    kind: Kind,
    scope: Scope,
    labels: Ints,
    folds: Ints,
    classes: int,
    steps: int,
    seed: int,
) -> tuple[bytes, torch.Tensor]:
    """The network's graph, and out-of-fold logits for the segments of the first variant."""
    features = (
        training_set.features
        if scope == "regional"
        else training_set.features[:, : training_set.global_columns]
    )
    noise = torch.full((features.shape[1],), _NOISE)
    noise[training_set.features.shape[1] - training_set.prior_columns :] = _PRIOR_NOISE
    build = partial(Perceptron, *_mean_and_deviation(features), noise, classes)

    # A vessel's hours are much alike, so n of them count as root n.
    pair = training_set.variant * len(labels) + training_set.vessel
    shares = np.array([getattr(each, f"{scope}_weight") for each in VARIANTS[kind]])[
        training_set.variant
    ]
    shares = shares / np.sqrt(np.bincount(pair)[pair])

    label, fold_of = labels[training_set.vessel], folds[training_set.vessel]
    logits = np.zeros((np.count_nonzero(training_set.variant == 0), classes))
    members = []
    for fold in range(FOLDS):
        recipe = replace(_RECIPE, seed=seed * FOLDS + fold)
        rows = np.flatnonzero(fold_of != fold)
        odds = balanced_weights(label[rows], shares[rows])
        drawn = np.random.default_rng(recipe.seed).choice(
            rows, steps * recipe.batch_size, p=odds / odds.sum()
        )
        # Examples are row numbers until their batch comes up: a copy of each draw would not fit.
        trained = train(
            *(build, Examples((drawn,), label[drawn]), None, recipe),
            augment=lambda batch, _: (_rows(features, batch[0]).numpy(),),
            title=f"{kind}, {scope}, member {fold + 1} of {FOLDS}",
        )
        # Shorter mantissas halve the model file and change no answer that matters.
        members.append(cast(Perceptron, trained.network))
        for weights in trained.network.parameters():
            weights.data = weights.data.bfloat16().float()
        unseen = np.flatnonzero(fold_of[: len(logits)] == fold)
        with torch.no_grad():
            logits[unseen] = trained.network(_rows(features, unseen)).numpy()
    graph = export_onnx(Average(members), (np.zeros((2, len(noise)), np.float32),))
    return graph, torch.from_numpy(logits)


def _rows(features: NDArray[np.float16], rows: Ints) -> torch.Tensor:
    return torch.from_numpy(features[rows]).float()


def _mean_and_deviation(features: NDArray[np.float16]) -> tuple[torch.Tensor, torch.Tensor]:
    """Of each column, in some thousands of rows. A column with no values gets zeros."""
    values = _rows(features, np.arange(0, len(features), len(features) // 20_000 + 1))
    mean = values.nanmean(dim=0).nan_to_num()
    return mean, (values - mean).square().nanmean(dim=0).sqrt().nan_to_num()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Layers this small gain nothing from threads, and their number would change the weights."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
