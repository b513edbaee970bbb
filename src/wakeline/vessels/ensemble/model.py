"""The default model, as it is used and saved."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.learning.examples import Epoch
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.model_file import Member, ModelFile
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.calibration import Evidence
from wakeline.vessels.ensemble.features import Features, Floats32
from wakeline.vessels.ensemble.spatial_prior import SpatialPrior
from wakeline.vessels.segments import rest_hours

Kind = Literal["windows", "rests"]  # of segment
Scope = Literal["regional", "global"]
KINDS: tuple[Kind, ...] = get_args(Kind)
SCOPES: tuple[Scope, ...] = get_args(Scope)

_MOST_REGIONAL = 0.8  # even in well-covered waters, mixing in the global network helps
# As version 1 model files name them.
_MEMBERS: dict[tuple[Kind, Scope], str] = {
    ("windows", "regional"): "windows-home.onnx",
    ("windows", "global"): "windows-away.onnx",
    ("rests", "regional"): "stays-home.onnx",
    ("rests", "global"): "stays-away.onnx",
}


@dataclass(frozen=True)
class Ensemble:
    """For each kind of segment, two networks, each the average of several perceptrons.

    The global network sees only features that hold in any sea. The regional one also sees the
    spatial prior and the timing of reports, and counts as far as the prior covers the segment.
    There are no networks for hours at rest if some class was seldom seen at rest.
    """

    prior: SpatialPrior
    networks: dict[tuple[Kind, Scope], OnnxModel]

    @property
    def network(self) -> None:
        return None

    @property
    def history_(self) -> list[Epoch]:
        raise WakelineError("The default model trains in one pass; only networks have a history.")

    def log_probabilities(self, windows: Tracks) -> Floats:
        """(windows, classes), each row from that window's own fixes."""
        return self._predict("windows", windows)

    def evidence(self, tracks: Tracks, windows: Tracks) -> Evidence:
        """From the windows, and from a few hours at rest of the vessels that have one."""
        moving = self.log_probabilities(windows)
        if ("rests", "regional") not in self.networks:
            return Evidence.of_windows(moving, windows.vessel)
        rests = rest_hours(tracks.take(np.isin(tracks.vessel, windows.vessel)))
        return Evidence(moving, windows.vessel, self._predict("rests", rests), rests.vessel)

    def _predict(self, kind: Kind, segments: Tracks) -> Floats:
        if not len(segments):
            return np.zeros((0, self.prior.classes))
        features = Features(segments)
        global_features = features.global_()
        places, coverage = self.prior.features(segments)
        global_logits = self.networks[kind, "global"](global_features)
        regional_logits, covered = global_logits.copy(), coverage > 0
        if covered.any():
            inputs = np.hstack([global_features, features.regional(), places])[covered]
            regional_logits[covered] = self.networks[kind, "regional"](inputs)
        return blend(regional_logits, global_logits, coverage)

    def saved(self) -> tuple[None, dict[str, Member]]:
        graphs = {_MEMBERS[key]: network.graph for key, network in self.networks.items()}
        return None, {**self.prior.members(), **graphs}

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        kinds = KINDS if _MEMBERS["rests", "regional"] in saved.members else KINDS[:1]
        keys = [(kind, scope) for kind in kinds for scope in SCOPES]
        networks = {key: OnnxModel(saved.members[_MEMBERS[key]]).start() for key in keys}
        return cls(SpatialPrior.restore(saved), networks)


def blend(regional: NDArray[Any], global_: NDArray[Any], coverage: Floats32) -> Floats:
    """Log-probabilities from both networks' logits."""
    return log_softmax(global_ + _MOST_REGIONAL * coverage[:, None] * (regional - global_))
