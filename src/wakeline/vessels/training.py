"""From labelled traffic to a calibrated model, scored on vessels that it left out."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from wakeline.ais.tally import Tally
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.learning import require_training
from wakeline.learning.splits import vessel_folds
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS, Cutting, cut
from wakeline.tracks.traffic import Traffic
from wakeline.vessels.calibration import Calibration
from wakeline.vessels.evaluation import Evaluation, Predictions
from wakeline.vessels.evidence import Evidence, Judged
from wakeline.vessels.labels import Labels
from wakeline.vessels.model import TypeModel
from wakeline.vessels.networks.model import WindowNetwork
from wakeline.vessels.predictor import Predictor
from wakeline.vessels.seas import Seas
from wakeline.vessels.segments import ANY_RATE_WINDOWS, window_cutting

_FEWEST_VESSELS = 5  # of a class: one for each fold


def train_model(
    inputs: Sequence[Traffic],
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

    The first of the `inputs` is the home waters, and the rest are other seas. Also returns the
    predictions on vessels left out, from which the model's scores come.
    """
    require_training()
    cutting = window_cutting(min_points, WINDOWS if network else ANY_RATE_WINDOWS)
    seas = Seas.sampled(inputs, labels, classes)
    kept = _common_classes(seas, classes, cutting, every_class, inputs[0].tally)
    seas, names = seas.of_classes(kept), tuple(classes[c] for c in kept)
    tracks, truth = seas.days, seas.labels
    predictor: Predictor
    if network:
        predictor, windows = network, cut(tracks, cutting)[0]
        views, folds = _fit_network(network, windows, truth, len(names), seed, checkpoint)
    else:
        from wakeline.vessels.ensemble.training import fit_ensemble

        predictor, views, folds = fit_ensemble(seas, len(names), cutting, seed, checkpoint)

    # Even the calibration has not seen the vessels that it is scored on.
    evidence, predictions = views[0], []
    for fold in np.setdiff1d(folds[evidence.vessels], -1):
        others = Calibration.fit(views, truth, (folds != fold) & (folds >= 0))
        log_p = others.vessels(evidence, names)
        predictions.append(Predictions.of(evidence, others, log_p, truth, folds == fold))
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
    calibration = Calibration.fit(views, truth, folds >= 0)
    return TypeModel(
        names, cutting, predictor, calibration, np.unique(seas.ids), record
    ), predictions


def _common_classes(
    seas: Seas, classes: Sequence[str], cutting: Cutting, every_class: bool, tally: Tally
) -> Ints:
    """The classes with enough vessels under way in the home waters."""
    moved = np.unique(cut(seas.days, cutting)[0].vessel)
    counts = np.bincount(seas.labels[moved[seas.sea[moved] == 0]], minlength=len(classes))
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
) -> tuple[list[Evidence], Ints]:
    """The evidence about a fifth of the vessels, left out, and folds that divide them again."""
    labels = truth[windows.vessel]
    left_out = vessel_folds(windows.vessel, labels, 5, seed) == 0
    network.fit(windows, labels, classes, left_out, checkpoint, seed)
    unseen = windows.take(left_out)
    folds = np.full(len(truth), -1)
    folds[unseen.vessel] = vessel_folds(unseen.vessel, labels[left_out], 5, seed)
    return [Evidence(Judged(network.log_probabilities(unseen), unseen.vessel))], folds
