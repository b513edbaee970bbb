"""Any of the three waterway classifiers over trips, behind one interface."""

from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints, Mask
from wakeline.errors import WakelineError, require
from wakeline.learning import require_training
from wakeline.learning.examples import Epoch, Examples, Recipe
from wakeline.learning.inference import OnnxModel
from wakeline.learning.model_file import Member, ModelFile
from wakeline.learning.splits import ClassNumbers
from wakeline.routes.waterways.inputs import Frame, spline_points, track_images
from wakeline.routes.waterways.svm import Svm
from wakeline.tracks.arrays import Tracks

_INPUTS: dict[str, Callable[[Tracks, Frame], NDArray[Any]]] = {
    "resnet50": track_images,
    "dense": spline_points,
    "svm": spline_points,
}
NETWORKS = tuple(_INPUTS)
# The paper's rate, but annealed: held constant, it leaves ResNet50 swinging by ten points an epoch.
PAPER_RECIPE = Recipe(
    "radam", 1e-3, schedule="one_cycle", batch_size=64, epochs=20, patience=None, bfloat16=True
)
PAPER_TRIP_COUNT = 2624
_TRIPS_AT_ONCE = 1024  # bounds the images in memory to about 25 MB
_GRAPH = "network.onnx"


def check_network(network: str) -> None:
    """Refuse an unknown name, or a network whose extra is not installed, before any work."""
    if network not in NETWORKS:
        raise WakelineError(f"There is no network {network!r}; choose from {', '.join(NETWORKS)}.")
    if network == "svm":
        require("sklearn", extra="train")
    else:
        require_training()


class TripModel:
    """One of ``NETWORKS``, seeing trips within ``frame``. Predicting needs no PyTorch."""

    scorer_: OnnxModel | Svm
    history_: list[Epoch]

    def __init__(self, network: str, frame: Frame, recipe: Recipe = PAPER_RECIPE) -> None:
        self.network = network
        self.frame = frame
        self.recipe = recipe

    def fit(
        self, trips: Tracks, labels: ClassNumbers, validation: Mask, checkpoint: Path | None = None
    ) -> Self:
        """Learn ``labels``, from 0. Trips under ``validation`` are scored, not learned from."""
        check_network(self.network)
        examples = Examples((_INPUTS[self.network](trips, self.frame),), labels)
        training = examples.take(~validation)
        if self.network == "svm":
            self.scorer_, self.history_ = Svm.fit(training.inputs[0], training.labels), []
            return self
        from wakeline.learning.export import export_onnx
        from wakeline.learning.training import train
        from wakeline.routes.waterways.networks import ResNet50, dense_network

        build = ResNet50 if self.network == "resnet50" else dense_network
        trained = train(
            partial(build, int(labels.max()) + 1),
            training,
            examples.take(validation),
            self.recipe,
            checkpoint=checkpoint,
            title=self.network,
        )
        self.scorer_ = _runner(export_onnx(trained.network, examples.inputs))
        self.history_ = trained.history
        return self

    def predict(self, trips: Tracks) -> Ints:
        """The label of each trip."""
        labels = np.empty(len(trips), dtype=np.int64)
        for start in range(0, len(trips), _TRIPS_AT_ONCE):
            rows = np.arange(start, min(start + _TRIPS_AT_ONCE, len(trips)))
            inputs = _INPUTS[self.network](trips.take(rows), self.frame)
            labels[rows] = self.scorer_(inputs).argmax(axis=1)
        return labels

    def saved(self) -> tuple[dict[str, Any], dict[str, Member]]:
        """Settings for a model file's manifest, and its members."""
        settings = {"network": self.network, "frame": asdict(self.frame)}
        if isinstance(self.scorer_, Svm):
            return settings, {f"{name}.npy": array for name, array in vars(self.scorer_).items()}
        history = [asdict(epoch) for epoch in self.history_]
        training: dict[str, Any] = {"recipe": asdict(self.recipe), "history": history}
        return settings | training, {_GRAPH: self.scorer_.graph}

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        """The inverse of ``saved``."""
        settings = saved.manifest
        if settings["network"] not in NETWORKS:
            raise ValueError("unknown network")
        model = cls(settings["network"], Frame(**settings["frame"]))
        if model.network == "svm":
            model.scorer_ = Svm(*(saved.array(f"{field.name}.npy") for field in fields(Svm)))
            model.history_ = []
        else:
            model.scorer_ = _runner(saved.members[_GRAPH]).start()
            model.recipe = Recipe(**settings["recipe"])
            model.history_ = [Epoch(**epoch) for epoch in settings["history"]]
        return model


def _runner(graph: bytes) -> OnnxModel:
    return OnnxModel(graph, batch_size=32)
