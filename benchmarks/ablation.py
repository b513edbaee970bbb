"""The default model with one part left out at a time: `python -m benchmarks.ablation`.

Five-fold cross-validation over the development vessels; the test vessels take no part.
"""

import logging
from contextlib import ExitStack
from unittest import mock

import numpy as np

from benchmarks.vessel_split import FIVE, SEVEN, us_day
from wakeline import read
from wakeline.ais.ship_types import CLASSES
from wakeline.learning.metrics import Scores
from wakeline.vessels.ensemble.features import Features
from wakeline.vessels.ensemble.spatial_prior import SpatialPrior
from wakeline.vessels.labels import Labels
from wakeline.vessels.training import train_model


def blank(*groups: str):
    nothing = dict.fromkeys(groups, lambda self: np.zeros((len(self.segments), 1), np.float32))
    return mock.patch.multiple(Features, **nothing)


def no_places(self, segments, features=SpatialPrior.features):
    places, coverage = features(self, segments)
    return 0 * places, coverage


VARIANTS = {
    "Nothing": ExitStack(),
    "The spatial prior": mock.patch.object(SpatialPrior, "features", no_places),
    "Report timing and mean course": blank("regional"),
}


def balanced(probabilities, truth, classes) -> str:
    columns = np.array([CLASSES.index(name) for name in classes])
    among = np.isin(truth, columns)
    predicted = columns[probabilities[among][:, columns].argmax(axis=1)]
    return f"{Scores.of(truth[among], predicted, CLASSES).balanced_accuracy:.1%}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    traffic = read(us_day()[0])
    print("| Left out | Five, per hour | Five, per vessel | Seven, per vessel |\n|---|---|---|---|")
    for name, change in VARIANTS.items():
        with change:
            settings = {"every_class": True, "min_points": 15, "seed": 0, "checkpoint": None}
            _, folds = train_model(traffic, Labels(), CLASSES, None, **settings)
        hours = np.vstack([f.windows for f in folds]), np.hstack([f.truth[f.owner] for f in folds])
        ships = np.vstack([f.vessels for f in folds]), np.hstack([f.truth for f in folds])
        scores = balanced(*hours, FIVE), balanced(*ships, FIVE), balanced(*ships, SEVEN)
        print(f"| {name} | {' | '.join(scores)} |", flush=True)
