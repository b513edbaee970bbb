"""The default model, as it is used and saved."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.learning.examples import Epoch
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.model_file import Member, ModelFile
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.ensemble.features import Features, Floats32, as_matrix
from wakeline.vessels.ensemble.spatial_prior import SpatialPrior, probe
from wakeline.vessels.evidence import Days, Evidence, Judged
from wakeline.vessels.observations import Observations

Kind = Literal["windows", "rests", "days"]  # of segment
Scope = Literal["regional", "global"]

_MOST_REGIONAL = 0.8  # even in well-covered waters, mixing in the global network helps
# As model files name them.
_MEMBERS: dict[tuple[Kind, Scope], str] = {
    ("windows", "regional"): "windows-home.onnx",
    ("windows", "global"): "windows-away.onnx",
    ("rests", "regional"): "stays-home.onnx",
    ("rests", "global"): "stays-away.onnx",
    ("days", "global"): "days.onnx",
}
NETWORKS = tuple(_MEMBERS)


@dataclass(frozen=True)
class Ensemble:
    """Networks for windows, hours at rest and days, each the average of several perceptrons.

    A global network sees only features that hold in any sea. A regional one also sees the spatial
    prior and the timing of reports, and counts as far as the prior covers the segment. There are
    none for hours at rest if some class was seldom seen at rest, and none for days in version 1.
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
        return self._judge("windows", Features(windows)).log_p

    def evidence(self, seen: Observations) -> Evidence:
        evidence = Evidence(self._judge("windows", seen.window_features))
        if ("rests", "regional") in self.networks:
            evidence = replace(evidence, rests=self._judge("rests", Features(seen.rests)))
        if ("days", "global") not in self.networks:
            return evidence
        logits = self.networks["days", "global"](as_matrix(seen.day_columns))
        days = Days(
            log_softmax(logits),
            seen.days.vessel,
            seen.day_features.hours_under_way,
            self.prior.coverage(probe(seen.days, layers=1)),
            ~np.isnan(seen.hulls[seen.days.vessel, 0]),
        )
        return replace(evidence, days=days)

    def _judge(self, kind: Kind, features: Features) -> Judged:
        if not len(segments := features.segments):
            return Judged(np.zeros((0, self.prior.classes)), segments.vessel)
        global_features = as_matrix(features.global_)
        places, coverage = self.prior.features(probe(segments))
        global_logits = self.networks[kind, "global"](global_features)
        regional_logits, covered = global_logits.copy(), coverage > 0
        if covered.any():
            inputs = np.hstack([global_features, as_matrix(features.regional), places])[covered]
            regional_logits[covered] = self.networks[kind, "regional"](inputs)
        return Judged(blend(regional_logits, global_logits, coverage), segments.vessel)

    def saved(self) -> tuple[None, dict[str, Member]]:
        graphs = {_MEMBERS[key]: network.graph for key, network in self.networks.items()}
        return None, {**self.prior.members(), **graphs}

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        networks = {
            key: OnnxModel(saved.members[name], batch_size=512).start()
            for key, name in _MEMBERS.items()
            if key[0] == "windows" or name in saved.members
        }
        return cls(SpatialPrior.restore(saved), networks)


def blend(regional: NDArray[Any], global_: NDArray[Any], coverage: Floats32) -> Floats:
    """Log-probabilities from both networks' logits."""
    return log_softmax(global_ + _MOST_REGIONAL * coverage[:, None] * (regional - global_))
