"""One of the paper's networks with its scaling: fitted with PyTorch, used without it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from wakeline.compiled import Floats, Mask
from wakeline.errors import require
from wakeline.learning.examples import Epoch, Examples, Recipe
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.splits import Labels, balanced_weights
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.networks import PAPER_NETWORK, Scheme, build_network, check_network
from wakeline.vessels.networks.inputs import Scaling

PAPER_RECIPE = Recipe(optimiser="adam", learning_rate=1e-4, batch_size=256)
_GRAPH = "network.onnx"


class WindowNetwork:
    """Classifies windows with a network from ``NETWORKS``, or a ``Scheme`` of your own.

    After ``fit``: ``scaling_``, ``graph_`` and ``history_``. A fitted one pickles, and may be
    called from several threads.
    """

    scaling_: Scaling
    graph_: OnnxModel
    history_: list[Epoch]

    def __init__(self, network: str | Scheme = PAPER_NETWORK, recipe: Recipe | None = None) -> None:
        self.network = network
        self.recipe = recipe or PAPER_RECIPE

    def fit(
        self,
        windows: Tracks,
        labels: Labels,
        classes: int,
        validation: Mask,
        checkpoint: Path | None = None,
    ) -> Self:
        """Learn ``labels`` below ``classes``, weighting every class equally.

        Windows under the ``validation`` mask only decide when to stop.
        """
        check_network(self.network)
        require("torch", extra="train")
        require("onnx", extra="train")
        from wakeline.learning.export import export_onnx
        from wakeline.learning.training import train

        self.scaling_ = Scaling.of(windows.take(~validation))
        examples = Examples(self.scaling_.inputs(windows), labels, padded=True)
        trained = train(
            partial(build_network, self.network, classes),
            _balanced(examples.take(~validation)),
            _balanced(examples.take(validation)),
            self.recipe,
            checkpoint=checkpoint,
            title=self.network if isinstance(self.network, str) else PAPER_NETWORK,
        )
        graph = export_onnx(trained.network, examples.inputs, padded=True)
        self.graph_, self.history_ = OnnxModel(graph, padded=True), trained.history
        return self

    def log_probabilities(self, windows: Tracks) -> Floats:
        """(windows, classes), as if all classes were equally common."""
        return log_softmax(self.graph_(*self.scaling_.inputs(windows)))

    def saved(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """Settings for a model file's manifest, and its members."""
        settings = {
            "network": self.network if isinstance(self.network, str) else asdict(self.network),
            "recipe": asdict(self.recipe),
            "scaling": asdict(self.scaling_),
            "history": [asdict(epoch) for epoch in self.history_],
        }
        return settings, {_GRAPH: self.graph_.graph}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], members: Mapping[str, bytes]) -> Self:
        """The inverse of ``saved``."""
        network, scaling = settings["network"], settings["scaling"]
        model = cls(
            network if isinstance(network, str) else Scheme(**network), Recipe(**settings["recipe"])
        )
        model.scaling_ = Scaling(tuple(scaling["low"]), tuple(scaling["high"]))
        model.graph_ = OnnxModel(members[_GRAPH], padded=True).start()
        model.history_ = [Epoch(**epoch) for epoch in settings["history"]]
        return model


def _balanced(examples: Examples) -> Examples:
    return replace(examples, weights=balanced_weights(examples.labels))
