"""Fitting the ensemble. Importing this needs PyTorch.

Each member of a committee leaves out one fold of the vessels. The same training thus gives the
committee, and for every vessel the opinion of a member that never saw it.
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
from wakeline.vessels.ensemble.atlas import Sightings
from wakeline.vessels.ensemble.lessons import FOLDS, VIEWS, Lessons
from wakeline.vessels.ensemble.model import KINDS, ROLES, Ensemble, blend
from wakeline.vessels.ensemble.perceptron import Committee, Perceptron
from wakeline.vessels.pieces import stays

progress = logging.getLogger("wakeline.progress")

_RECIPE = Recipe("adamw", 4e-3, weight_decay=0.3, schedule="one_cycle", epochs=1, patience=None)
# Batches, for an input of `_FULL_SIZE` vessel-days.
_STEPS = {"windows-home": 5000, "windows-away": 2400, "stays-home": 900, "stays-away": 900}
_FULL_SIZE = 6000
# Atlas columns tell single vessels apart, so they are learned by heart unless blurred hard.
_NOISE, _ATLAS_NOISE = 0.25, 1.0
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
    `checkpoint`, each finished committee is kept there, and the same call carries on from it.
    """
    rows = np.array_split(np.arange(len(days)), len(days) // _DAYS_PER_PART + 1)
    numbered = replace(days, vessel=np.arange(len(days)))
    parts = [numbered.take(part) for part in rows]
    by_vessel = [replace(part, vessel=days.vessel[part.vessel]) for part in parts]
    sightings = Sightings(by_vessel, labels, classes)
    folds = vessel_folds(np.arange(len(labels)), labels, FOLDS, seed)

    run = fingerprint(days.time, days.lon, days.lat, days.sog, days.vessel, labels, cutting, seed)
    done = (checkpoint and load_checkpoint(checkpoint, run)) or {}
    committees, opinions = {}, list[Any]()
    rested = np.unique(days.vessel[np.concatenate([stays(part).vessel for part in parts])])
    resting = np.bincount(labels[rested], minlength=classes)
    for kind in KINDS:
        if kind == "stays" and resting.min() < FOLDS:
            opinions += [np.zeros((0, classes)), np.zeros(0, np.int64)]
            continue
        progress.info("Describing %s", kind)
        lessons = Lessons.of(kind, parts, days.vessel, sightings, folds, cutting, seed)
        logits = {}
        for role in ROLES:
            if (name := f"{kind}-{role}") not in done:
                steps = round(_STEPS[name] * np.clip(np.sqrt(len(days) / _FULL_SIZE), 0.02, 1.5))
                with _one_thread():
                    done[name] = _fit_committee(
                        lessons, kind, role, labels, folds, classes, steps, seed
                    )
                if checkpoint:
                    save_checkpoint(checkpoint, run, done)
            committees[kind, role], logits[role] = OnnxModel(done[name][0]), done[name][1].numpy()
        own = lessons.view == 0
        opinions += [blend(**logits, coverage=lessons.coverage[own]), lessons.vessel[own]]
    if checkpoint:
        checkpoint.unlink()
    atlas = sightings.atlas(np.ones(len(labels), dtype=bool))
    return Ensemble(atlas, committees), Evidence(*opinions), folds


def _fit_committee(
    lessons: Lessons,
    kind: str,
    role: str,
    labels: Ints,
    folds: Ints,
    classes: int,
    steps: int,
    seed: int,
) -> tuple[bytes, torch.Tensor]:
    """The committee's graph, and out-of-fold logits for the pieces of the first view."""
    features = lessons.features if role == "home" else lessons.features[:, : lessons.travelling]
    noise = torch.full((features.shape[1],), _NOISE)
    noise[lessons.features.shape[1] - lessons.places :] = _ATLAS_NOISE
    build = partial(Perceptron, *_mean_and_deviation(features), noise, classes)

    # A vessel's hours are much alike, so n of them count as root n.
    pair = lessons.view * len(labels) + lessons.vessel
    shares = np.array([getattr(view, role) for view in VIEWS[kind]])[lessons.view]
    shares = shares / np.sqrt(np.bincount(pair)[pair])

    label, fold_of = labels[lessons.vessel], folds[lessons.vessel]
    logits = np.zeros((np.count_nonzero(lessons.view == 0), classes))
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
            title=f"{kind}, {role}, member {fold + 1} of {FOLDS}",
        )
        # Shorter mantissas halve the model file and change no answer that matters.
        members.append(cast(Perceptron, trained.network))
        for weights in trained.network.parameters():
            weights.data = weights.data.bfloat16().float()
        unseen = np.flatnonzero(fold_of[: len(logits)] == fold)
        with torch.no_grad():
            logits[unseen] = trained.network(_rows(features, unseen)).numpy()
    graph = export_onnx(Committee(members), (np.zeros((2, len(noise)), np.float32),))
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
