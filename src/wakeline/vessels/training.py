"""From labelled traffic to a calibrated model, scored on vessels that it left out."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from wakeline.ais.tally import Tally
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.learning import require_training
from wakeline.learning.sampling import Labelled, sample
from wakeline.learning.splits import vessel_folds
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS, Cutting, cut
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Traffic
from wakeline.vessels.calibration import Calibration, Evidence
from wakeline.vessels.evaluation import Evaluation, Predictions
from wakeline.vessels.labels import Labels
from wakeline.vessels.model import TypeModel
from wakeline.vessels.networks.model import WindowNetwork
from wakeline.vessels.predictor import Predictor
from wakeline.vessels.segments import ANY_RATE_WINDOWS, days, window_cutting

_MOST_DAYS = 12_000  # vessel-days kept from a larger input, which bounds memory and time
_FEWEST_VESSELS = 5  # of a class: one for each fold


def train_model(
    traffic: Traffic,
    labels: Labels,
    classes: Sequence[str],
    network: WindowNetwork | None,
    *,
    every_class: bool,
    min_points: int | None,
    seed: int,
    checkpoint: Path | None,
) -> tuple[TypeModel, list[Predictions]]:
    """The ensemble, or the given network. Rare classes are left out, unless `every_class`.

    Also returns the predictions on vessels left out, from which the model's scores come.
    """
    require_training()
    cutting = window_cutting(min_points, WINDOWS if network else ANY_RATE_WINDOWS)
    parts = traffic.map(partial(_labelled_days, labels, classes))
    drawn, _ = sample(parts, _MOST_DAYS, len(classes))
    kept = _common_classes(drawn, classes, cutting, every_class, traffic.tally)
    drawn, names = drawn.take(np.isin(drawn.labels, kept)), tuple(classes[c] for c in kept)

    ids, first, vessel = np.unique(drawn.tracks.vessel, return_index=True, return_inverse=True)
    tracks, truth = replace(drawn.tracks, vessel=vessel), np.searchsorted(kept, drawn.labels[first])
    predictor: Predictor
    if network:
        predictor, windows = network, cut(tracks, cutting)[0]
        evidence, folds = _fit_network(network, windows, truth, len(names), seed, checkpoint)
    else:
        from wakeline.vessels.ensemble.training import fit_ensemble

        predictor, evidence, folds = fit_ensemble(
            tracks, truth, len(names), cutting, seed, checkpoint
        )

    # Even the calibration has not seen the vessels that it is scored on.
    predictions = [
        Predictions.of(
            evidence, Calibration.fit(evidence, truth, folds != fold), truth, folds == fold
        )
        for fold in np.unique(folds[evidence.vessels])
    ]
    record = {
        "vessels": dict(zip(names, np.bincount(truth).tolist(), strict=True)),
        "positions": len(tracks.time),
        "period": [
            datetime.fromtimestamp(moment, UTC).isoformat()
            for moment in (tracks.time.min(), tracks.time.max())
        ],
        "seed": seed,
        "scores": Evaluation.of(predictions, names).to_json(),
    }
    calibration = Calibration.fit(evidence, truth, folds >= 0)
    return TypeModel(names, cutting, predictor, calibration, ids, record), predictions


def _labelled_days(labels: Labels, classes: Sequence[str], fleet: Fleet) -> Labelled:
    numbers = labels.numbered(fleet.vessels, classes)
    numbers[fleet.vessels["shared_identity"].to_numpy()] = -1  # the label fits one hull at most
    tracks = days(fleet.tracks)
    return Labelled.of(tracks, fleet.ids(tracks), numbers[tracks.vessel])


def _common_classes(
    drawn: Labelled, classes: Sequence[str], cutting: Cutting, every_class: bool, tally: Tally
) -> Ints:
    """The classes with enough vessels under way."""
    moved = np.isin(drawn.tracks.vessel, cut(drawn.tracks, cutting)[0].vessel)
    _, first = np.unique(drawn.tracks.vessel[moved], return_index=True)
    counts = np.bincount(drawn.labels[moved][first], minlength=len(classes))
    common = counts >= _FEWEST_VESSELS
    rare = [f"{name}: {n}" for name, n in zip(classes, counts, strict=True) if n < _FEWEST_VESSELS]
    if common.sum() < 2 or (every_class and rare):
        raise WakelineError(
            f"Too few labelled vessels under way to train on ({', '.join(rare) or 'one class'}); "
            f"give more data or --labels, with {_FEWEST_VESSELS} vessels in each of two classes."
        )
    if rare:
        tally.note(f"Classes left out, with too few vessels under way: {', '.join(rare)}.")
    return np.flatnonzero(common)


def _fit_network(
    network: WindowNetwork,
    windows: Tracks,
    truth: Ints,
    classes: int,
    seed: int,
    checkpoint: Path | None,
) -> tuple[Evidence, Ints]:
    """The evidence about a fifth of the vessels, left out, and folds that divide them again."""
    labels = truth[windows.vessel]
    left_out = vessel_folds(windows.vessel, labels, 5, seed) == 0
    network.fit(windows, labels, classes, left_out, checkpoint, seed)
    unseen = windows.take(left_out)
    folds = np.full(len(truth), -1)
    folds[unseen.vessel] = vessel_folds(unseen.vessel, labels[left_out], 5, seed)
    return Evidence.of_windows(network.log_probabilities(unseen), unseen.vessel), folds
