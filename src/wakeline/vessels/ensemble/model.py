"""The default model, as it is used and saved."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.model_file import Member, ModelFile
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.ensemble.atlas import Atlas
from wakeline.vessels.ensemble.features import Features, Table

KINDS = ("windows", "stays")
ROLES = ("home", "away")
_MOST_HOME = 0.8  # even at home, a judge that knows no map is a useful second opinion


@dataclass(frozen=True)
class Ensemble:
    """For each kind of piece, two committees of perceptrons.

    The `away` committee sees only features that travel. The `home` one also sees the atlas and
    the timing of reports, and has a say only as far as the atlas covers the piece.
    """

    atlas: Atlas
    committees: dict[tuple[str, str], OnnxModel]  # by kind and role

    @property
    def knows_stays(self) -> bool:
        """Not if some class was seldom seen at rest."""
        return ("stays", "home") in self.committees

    def log_probabilities(self, pieces: Tracks, kind: str = "windows") -> Floats:
        """(pieces, classes), each row from that piece's own fixes."""
        features = Features(pieces)
        travelling = features.travelling()
        places, coverage = self.atlas.features(pieces)
        away = self.committees[kind, "away"](travelling)
        home = self.committees[kind, "home"](np.hstack([travelling, features.local(), places]))
        return blend(home, away, coverage)

    def members(self) -> dict[str, Member]:
        graphs = {_member(*key): committee.graph for key, committee in self.committees.items()}
        return {**self.atlas.members(), **graphs}

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        kinds = KINDS if _member("stays", "home") in saved.members else KINDS[:1]
        keys = [(kind, role) for kind in kinds for role in ROLES]
        graphs = {key: OnnxModel(saved.members[_member(*key)]).start() for key in keys}
        return cls(Atlas.restore(saved), graphs)


def blend(home: NDArray[Any], away: NDArray[Any], coverage: Table) -> Floats:
    """Log-probabilities from both committees' logits."""
    return log_softmax(away + _MOST_HOME * coverage[:, None] * (home - away))


def _member(kind: str, role: str) -> str:
    return f"{kind}-{role}.onnx"
