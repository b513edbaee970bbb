"""A trained vessel-type model with everything needed to use it, and its file."""

import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.learning.model_file import open_model, save_model
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting
from wakeline.vessels.calibration import Calibration
from wakeline.vessels.ensemble.model import Ensemble
from wakeline.vessels.networks.model import WindowNetwork
from wakeline.vessels.predictor import Predictor

SHIPPED = Path(__file__).parents[1] / "data" / "vessel-types.model"
_KIND = "vessel-type model"
_TRAINED_ON = "trained-on.npy"


@dataclass(frozen=True)
class TypeModel:
    classes: tuple[str, ...]
    cutting: Cutting
    predictor: Predictor
    calibration: Calibration
    trained_on: Ints  # hashes of the vessels' ids
    record: dict[str, Any]  # what it was trained on, and its scores on vessels left out

    def window_probabilities(self, windows: Tracks) -> Floats:
        return self.calibration.window(self.predictor.log_probabilities(windows)[:, :, None])

    def save(self, path: str | os.PathLike[str]) -> None:
        network, members = self.predictor.saved()
        manifest = {
            "classes": self.classes,
            "cutting": {k: v for k, v in asdict(self.cutting).items() if v != np.inf},
            "calibration": asdict(self.calibration),
            "network": network,
            "record": self.record,
        }
        save_model(path, _KIND, manifest, {**members, _TRAINED_ON: self.trained_on})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open_model(path, _KIND) as saved:
            manifest, network = saved.manifest, saved.manifest["network"]
            model = cls(
                tuple(manifest["classes"]),
                Cutting(**manifest["cutting"]),
                WindowNetwork.restore(network, saved.members)
                if network
                else Ensemble.restore(saved),
                Calibration.from_json(manifest["calibration"]),
                saved.array(_TRAINED_ON),
                manifest["record"],
            )
            if len(model.calibration.vessel.bias) != len(model.classes):
                raise ValueError("the classes do not fit the weights")
            return model


@cache
def shipped_model() -> TypeModel:
    return TypeModel.load(SHIPPED)
