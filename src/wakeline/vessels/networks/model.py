"""One of the paper's networks with its scaling: fitted with PyTorch, used without it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning import require_training
from wakeline.learning.examples import Epoch, Examples, Recipe
from wakeline.learning.inference import OnnxModel
from wakeline.learning.metrics import log_softmax
from wakeline.learning.splits import ClassNumbers, balanced_weights
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.evidence import Evidence, Judged
from wakeline.vessels.networks import PAPER_NETWORK, Scheme, build_network, check_network
from wakeline.vessels.networks.inputs import Scaling
from wakeline.vessels.observations import Observations

PAPER_RECIPE = Recipe(optimiser="adam", learning_rate=1e-4, batch_size=256, bfloat16=True)
_RECIPE = Recipe(
    optimiser="adamw",
    learning_rate=2e-3,
    weight_decay=0.05,
    schedule="one_cycle",
    batch_size=128,
    patience=None,
    bfloat16=True,
    resample=True,
)
_WINDOWS_DRAWN = 130_000  # in a whole training, within the bounds below
_EPOCHS = (5, 30)
_GRAPH = "network.onnx"


class WindowNetwork:
    """Classifies windows with a network from ``NETWORKS``, or a ``Scheme`` of your own.

    ``as_published`` gives the network only the paper's five inputs and by default its recipe.
    Otherwise it also sees the turn and the change of speed, and by default trains by a shorter
    recipe.

    After ``fit``: ``recipe_``, ``scaling_``, ``graph_`` and ``history_``. A fitted one pickles,
    and may be called from several threads.
    """

    recipe_: Recipe
    scaling_: Scaling
    graph_: OnnxModel
    history_: list[Epoch]

    def __init__(
        self,
        network: str | Scheme = PAPER_NETWORK,
        recipe: Recipe | None = None,
        *,
        as_published: bool = False,
    ) -> None:
        self.network = network
        self.recipe = recipe
        self.as_published = as_published

    def fit(
        self,
        windows: Tracks,
        labels: ClassNumbers,
        classes: int,
        validation: Mask,
        checkpoint: Path | None = None,
        seed: int = 0,
    ) -> Self:
        """Learn ``labels`` below ``classes``, weighting every class equally.

        Windows under the ``validation`` mask are not learned from; they may decide when to stop.
        """
        check_network(self.network)
        require_training()
        from wakeline.learning.export import export_onnx
        from wakeline.learning.training import train

        self.recipe_ = self.recipe or replace(self._default_recipe(len(windows)), seed=seed)
        self.scaling_ = Scaling.of(windows.take(~validation), motion=not self.as_published)
        examples = Examples(self.scaling_.inputs(windows), labels, padded=True)
        trained = train(
            partial(build_network, self.network, classes, examples.inputs[0].shape[2]),
            self._weighted(examples.take(~validation), windows.vessel[~validation]),
            self._weighted(examples.take(validation), windows.vessel[validation]),
            self.recipe_,
            checkpoint=checkpoint,
            title=self.network if isinstance(self.network, str) else PAPER_NETWORK,
        )
        graph = export_onnx(trained.network, examples.inputs, padded=True)
        self.graph_, self.history_ = OnnxModel(graph, padded=True), trained.history
        return self

    def log_probabilities(self, windows: Tracks) -> Floats:
        """(windows, classes), as if all classes were equally common."""
        return log_softmax(self.graph_(*self.scaling_.inputs(windows)))

    def evidence(self, seen: Observations) -> Evidence:
        """From the windows alone: the paper leaves out ships at rest."""
        return Evidence(Judged(self.log_probabilities(seen.windows), seen.windows.vessel))

    def saved(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """Settings for a model file's manifest, and its members."""
        settings = {
            "network": self.network if isinstance(self.network, str) else asdict(self.network),
            "recipe": asdict(self.recipe_),
            "scaling": asdict(self.scaling_),
            "history": [asdict(epoch) for epoch in self.history_],
        }
        return settings, {_GRAPH: self.graph_.graph}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], members: Mapping[str, bytes]) -> Self:
        """The inverse of ``saved``."""
        network, scaling = settings["network"], settings["scaling"]
        network = network if isinstance(network, str) else Scheme(**network)
        model = cls(network, as_published=not scaling["motion"])
        model.recipe = model.recipe_ = Recipe(**settings["recipe"])
        model.scaling_ = Scaling(tuple(scaling["low"]), tuple(scaling["high"]), scaling["motion"])
        model.graph_ = OnnxModel(members[_GRAPH], padded=True).start()
        model.history_ = [Epoch(**epoch) for epoch in settings["history"]]
        return model

    def _default_recipe(self, windows: int) -> Recipe:
        if self.as_published:
            return PAPER_RECIPE
        return replace(_RECIPE, epochs=int(np.clip(_WINDOWS_DRAWN // windows, *_EPOCHS)))

    def _weighted(self, examples: Examples, vessels: Ints) -> Examples:
        """Classes weigh the same. A ship's hours are much alike, so n of them count as root n."""
        _, vessel_of, hours = np.unique(vessels, return_inverse=True, return_counts=True)
        shares = None if self.as_published else hours[vessel_of] ** -0.5
        return replace(examples, weights=balanced_weights(examples.labels, shares))
