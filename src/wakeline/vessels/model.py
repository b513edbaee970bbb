"""A trained vessel-type model with everything needed to use it, and its file."""

import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.model_file import open_model, save_model
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.vessels.adaptation.model import Adaptation
from wakeline.vessels.calibration import Calibration
from wakeline.vessels.ensemble.model import Ensemble
from wakeline.vessels.evidence import Evidence
from wakeline.vessels.networks.model import WindowNetwork
from wakeline.vessels.observations import Observations
from wakeline.vessels.predictor import Predictor
from wakeline.vessels.profiles import JudgedPart, Profiles

SHIPPED = Path(__file__).parents[1] / "data" / "vessel-types.model"
_KIND, _FORMAT_VERSION = "vessel-type model", 2
_TRAINED_ON = "trained-on.npy"
_FAMILIAR_COVERAGE = 0.3


@dataclass(frozen=True)
class Verdicts:
    """A row for each vessel."""

    log_p: Floats  # as if all classes were equally common
    mix: Floats  # how common they are taken to be
    unfamiliar: Mask  # in waters that neither the training nor any declarations made known


@dataclass(frozen=True)
class TypeModel:
    classes: tuple[str, ...]
    cutting: Cutting
    predictor: Predictor
    calibration: Calibration
    trained_on: Ints  # hashes of the vessels' ids
    record: dict[str, Any]  # what it was trained on, and its scores on vessels left out
    adaptation: Adaptation | None = None
    windows_in_stops: bool = False  # version 1 was calibrated with them

    def observe(self, fleet: Fleet, cutting: Cutting, motion_only: bool = False) -> Observations:
        return Observations.of(
            fleet, cutting, motion_only=motion_only, in_stops=self.windows_in_stops
        )

    def window_probabilities(self, windows: Tracks) -> Floats:
        log_p = self.predictor.log_probabilities(windows)
        return np.exp(self.calibration.window(log_p[:, :, None]))

    def judge(self, cutting: Cutting, motion_only: bool, fleet: Fleet) -> JudgedPart:
        seen = self.observe(fleet, cutting, motion_only)
        evidence, count = self.predictor.evidence(seen), len(fleet.vessels)
        vessels = fleet.vessels.with_columns(
            windows=np.bincount(seen.windows.vessel, minlength=count),
            hours=np.bincount(seen.days.vessel, seen.day_features.hours_under_way, count),
            judged=np.isin(np.arange(count), evidence.vessels),
            length=seen.hulls[:, 0],
            fastest=np.exp(seen.vessel_columns["day_speed_q90"]) - 1,
        )
        return JudgedPart(vessels, self.profiles(fleet, seen, evidence))

    def profiles(self, fleet: Fleet, seen: Observations, evidence: Evidence) -> Profiles:
        return Profiles.of(fleet, seen, evidence, self.calibration.vessels(evidence, self.classes))

    def verdicts(self, profiles: Profiles) -> Verdicts:
        unfamiliar = profiles.coverage < _FAMILIAR_COVERAGE
        if self.adaptation is None:
            return Verdicts(
                profiles.log_p, np.full_like(profiles.log_p, 1 / len(self.classes)), unfamiliar
            )
        log_p, mix, taught = self.adaptation(profiles)
        return Verdicts(log_p, mix, unfamiliar & ~taught)

    def save(self, path: str | os.PathLike[str]) -> None:
        network, members = self.predictor.saved()
        manifest = {
            "classes": self.classes,
            "cutting": {k: v for k, v in asdict(self.cutting).items() if v != np.inf},
            "calibration": asdict(self.calibration),
            "network": network,
            "record": self.record,
            "adapted": self.adaptation is not None,
            "windows_in_stops": self.windows_in_stops,
        }
        members = {**members, _TRAINED_ON: self.trained_on}
        members |= self.adaptation.members() if self.adaptation else {}
        save_model(path, _KIND, manifest, members, _FORMAT_VERSION)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open_model(path, _KIND, _FORMAT_VERSION) as saved:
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
                Adaptation.restore(saved) if manifest.get("adapted") else None,
                manifest.get("windows_in_stops", manifest["format_version"] == 1),
            )
            if len(model.calibration.vessel.bias) != len(model.classes):
                raise ValueError("the classes do not fit the weights")
            return model


@cache
def shipped_model() -> TypeModel:
    return TypeModel.load(SHIPPED)
