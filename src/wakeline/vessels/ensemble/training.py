"""Fitting the ensemble. Importing this needs PyTorch.

Each member of a network leaves out one fold of the vessels. The same training thus gives the
network, and for every vessel the prediction of a member that never saw it.
"""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.learning.checkpoints import fingerprint, load_checkpoint, save_checkpoint
from wakeline.learning.devices import one_thread
from wakeline.learning.examples import Examples, Recipe
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.splits import balanced_weights
from wakeline.learning.training import train
from wakeline.tracks.cut import Cutting
from wakeline.vessels.ensemble.model import NETWORKS, Ensemble, Kind, Scope, blend
from wakeline.vessels.ensemble.perceptron import Average, Perceptron
from wakeline.vessels.ensemble.training_set import FOLDS, HourSet, TrainingSet, TrainingSets
from wakeline.vessels.ensemble.variants import VARIANTS
from wakeline.vessels.evidence import Days, Evidence, Judged
from wakeline.vessels.seas import Seas

progress = logging.getLogger("wakeline.progress")

_RECIPE = Recipe("adamw", 4e-3, weight_decay=0.3, schedule="one_cycle", epochs=1, patience=None)
# Batches, for an input of `_FULL_SIZE` vessel-days at home.
_STEPS = dict(zip(NETWORKS, (5000, 2400, 900, 900, 2000), strict=True))
_FULL_SIZE = 6000
# The prior's columns tell single vessels apart, so they are memorised unless the noise is strong.
_NOISE, _PRIOR_NOISE = 0.25, 1.0


def fit_ensemble(
    seas: Seas, classes: int, cutting: Cutting, seed: int, checkpoint: Path | None = None
) -> tuple[Ensemble, list[Evidence], Ints]:
    """Also returns the out-of-fold evidence, with sizes and without, and each home vessel's fold.

    With a `checkpoint`, each finished network is kept there, and the same call carries on from it.
    """
    sets, days = TrainingSets(seas, classes, cutting, seed), seas.days
    run = fingerprint(
        *(days.time, days.lon, days.lat, days.sog, days.vessel),
        *(seas.labels, seas.hulls, seas.sea, cutting, seed),
    )
    done = (checkpoint and load_checkpoint(checkpoint, run)) or {}
    networks = {}

    def fitted(examples: TrainingSet, kind: Kind, scope: Scope) -> Floats:
        if (name := f"{kind}-{scope}") not in done:
            size = np.clip(
                np.sqrt(np.count_nonzero(sets.home[days.vessel]) / _FULL_SIZE), 0.02, 1.5
            )
            with one_thread():
                done[name] = _fit_members(
                    sets, kind, scope, examples, round(_STEPS[kind, scope] * size)
                )
            if checkpoint:
                save_checkpoint(checkpoint, run, done)
        networks[kind, scope] = OnnxModel(done[name][0])
        return np.asarray(done[name][1].numpy())

    def judged(kind: Kind) -> Judged:
        progress.info("Computing the features of %s", kind)
        hours = sets.hours(kind)
        log_p = blend(
            fitted(hours, kind, "regional"), fitted(hours, kind, "global"), hours.coverage
        )
        return Judged(log_p, hours.vessel[hours.variant == 0])

    rested = np.unique(sets.segments("rests", 0).vessel)
    resting = np.bincount(seas.labels[rested], minlength=classes)
    windows, rests = judged("windows"), judged("rests") if resting.min() >= FOLDS else None
    if rests:
        moved = np.isin(rests.vessel, windows.vessel)
        rests = Judged(rests.log_p[moved], rests.vessel[moved])
    progress.info("Computing the features of days")
    day_set = sets.days()
    log_p = log_softmax(fitted(day_set, "days", "global"))
    vessel, sized = day_set.vessel[: len(log_p)], day_set.sized[: len(log_p)]
    columns = log_p, vessel, day_set.hours, day_set.coverage, sized
    as_given = sized | np.isnan(seas.hulls[vessel, 0])
    evidence = [
        Evidence(windows, rests, Days(*(column[rows] for column in columns)))  # type: ignore[arg-type]
        for rows in (as_given, ~sized)
    ]
    if checkpoint:
        checkpoint.unlink()
    return (
        Ensemble(sets.visits.prior(sets.home), networks),
        evidence,
        np.where(sets.home, sets.folds, -1),
    )


def _fit_members(
    sets: TrainingSets, kind: Kind, scope: Scope, examples: TrainingSet, steps: int
) -> tuple[bytes, torch.Tensor]:
    """The network's graph, and out-of-fold logits for the segments of the first variant."""
    shares = _shares(sets, kind, scope, examples)
    label, fold_of = sets.seas.labels[examples.vessel], sets.folds[examples.vessel]
    logits = np.zeros((np.count_nonzero(examples.variant == 0), sets.visits.classes))
    members = []
    for fold in range(FOLDS):
        features = examples.features
        noise = torch.full((features.shape[1],), _NOISE)
        if scope == "regional" and isinstance(examples, HourSet):
            features = sets.regional_features(examples, fold)
            noise = torch.full((features.shape[1],), _PRIOR_NOISE)
            noise[: examples.features.shape[1] + examples.regional.shape[1]] = _NOISE
        recipe = replace(_RECIPE, seed=sets.seed * FOLDS + fold)
        rows = np.flatnonzero((fold_of != fold) & (shares > 0))
        # Balanced with sizes and without, or a missing size would betray the class.
        odds = balanced_weights(label[rows] * 2 + examples.sized[rows], shares[rows])
        drawn = np.random.default_rng(recipe.seed).choice(
            rows, steps * recipe.batch_size, p=odds / odds.sum()
        )
        build = partial(Perceptron, *_mean_and_deviation(features, rows), noise, logits.shape[1])
        # Examples are row numbers until their batch comes up: a copy of each draw would not fit.
        trained = train(
            *(build, Examples((drawn,), label[drawn]), None, recipe),
            augment=lambda batch, _, table=features: (_rows(table, batch[0]).numpy(),),  # type: ignore[misc]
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


def _shares(sets: TrainingSets, kind: Kind, scope: Scope, examples: TrainingSet) -> Floats:
    """Each segment's weight within its class.

    Things that are much alike count as the root of their number: the segments of one vessel, and
    the vessels of one class in one sea.
    """
    seas, vessel = sets.seas, examples.vessel
    weights = np.array([getattr(each, f"{scope}_weight") for each in VARIANTS[kind]])
    alike = (examples.variant * len(seas.labels) + vessel) * 2 + examples.sized
    shares = weights[examples.variant] / np.sqrt(np.bincount(alike)[alike])
    if kind != "days":
        return np.asarray(shares)
    group = seas.sea * sets.visits.classes + seas.labels
    ships = np.bincount(group[np.unique(vessel)])[group[vessel]]
    totals = np.bincount(group[vessel], shares)[group[vessel]]
    return np.asarray(shares * np.sqrt(ships) / totals)


def _rows(features: NDArray[np.float16], rows: Ints) -> torch.Tensor:
    return torch.from_numpy(features[rows]).float()


def _mean_and_deviation(
    features: NDArray[np.float16], rows: Ints
) -> tuple[torch.Tensor, torch.Tensor]:
    """Of each column, in some thousands of the rows. A column with no values gets zeros."""
    values = _rows(features, rows[:: len(rows) // 20_000 + 1])
    mean = values.nanmean(dim=0).nan_to_num()
    return mean, (values - mean).square().nanmean(dim=0).sqrt().nan_to_num()
