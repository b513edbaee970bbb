"""What the default ensemble and the paper's networks both offer a `TypeModel`."""

from collections.abc import Mapping
from typing import Any, Protocol

from wakeline.compiled import Floats
from wakeline.learning.examples import Epoch
from wakeline.learning.model_file import Member
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.evidence import Evidence
from wakeline.vessels.networks import Scheme
from wakeline.vessels.observations import Observations


class Predictor(Protocol):
    """Uncalibrated log-probabilities of the classes. Thread-safe and picklable."""

    @property
    def network(self) -> str | Scheme | None:
        """What to give `VesselClassifier` to train one of this kind."""

    @property
    def history_(self) -> list[Epoch]:
        """The training, epoch by epoch."""

    def log_probabilities(self, windows: Tracks) -> Floats:
        """(windows, classes), each row from that window's own fixes."""

    def evidence(self, seen: Observations) -> Evidence:
        """About each vessel that it can judge."""

    def saved(self) -> tuple[dict[str, Any] | None, Mapping[str, Member]]:
        """The `network` entry of a model file's manifest, and the file's members."""
