"""The vessel-type classifier: fit, predict, evaluate, save and load."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Literal, Self, Unpack, get_args

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CLASSES
from wakeline.atomic import check_writable
from wakeline.errors import WakelineError
from wakeline.learning import require_training
from wakeline.learning.examples import Epoch
from wakeline.tracks.cut import WINDOWS, Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, opened
from wakeline.vessels import tables
from wakeline.vessels.evaluation import Evaluation, Predictions
from wakeline.vessels.judging import vessel_types
from wakeline.vessels.labels import Labels, LabelSource, chosen_classes
from wakeline.vessels.model import TypeModel, shipped_model
from wakeline.vessels.networks import Scheme, check_network
from wakeline.vessels.networks.model import WindowNetwork
from wakeline.vessels.profiles import JudgedPart
from wakeline.vessels.segments import window_cutting
from wakeline.vessels.training import train_model

Unit = Literal["vessel", "window"]


class VesselClassifier:
    """Tells a ship's type from how and where it moves, and from the size of its hull.

    By default it trains the same model as the shipped one. `network` names one of the paper's
    networks instead, or gives the sizes of one. `classes` limits the labels that are learned.
    After `fit` or `load` it has `classes_`, and `scores_` on vessels that training left out.
    """

    def __init__(
        self,
        network: str | Scheme | None = None,
        *,
        classes: Sequence[str] | None = None,
        min_points: int | None = None,
        seed: int = 0,
    ) -> None:
        self.network = network
        self.classes = classes
        self.min_points = min_points
        self.seed = seed
        self._fitted: TypeModel | None = None

    def fit(
        self,
        source: Source,
        labels: LabelSource | None = None,
        *,
        other_seas: Sequence[Source] = (),
        checkpoint: str | os.PathLike[str] | None = None,
        **reading: Unpack[Reading],
    ) -> Self:
        """Learn the declared types, or `labels`.

        Those are a file or frame of `mmsi, label`, or a mapping or pandas Series from id to label.
        Each of `other_seas` teaches how the types move, but not where; `reading` is not for them.
        With a `checkpoint` path, the same call carries on after an interruption.
        """
        truth, classes = self.check(labels)
        if other_seas and self.network is not None:
            raise WakelineError(
                "Only the default model learns from other seas; leave out --network."
            )
        checkpoint = None if checkpoint is None else check_writable(checkpoint)
        reading.setdefault("single_pass", True)
        with ExitStack() as stack:
            inputs = [stack.enter_context(opened(source, **reading))]
            inputs += [stack.enter_context(opened(sea, single_pass=True)) for sea in other_seas]
            self._fitted, _ = train_model(
                *(inputs, truth, classes),
                None if self.network is None else WindowNetwork(self.network),
                every_class=self.classes is not None,
                min_points=self.min_points,
                seed=self.seed,
                checkpoint=checkpoint,
            )
        return self

    def check(self, labels: LabelSource | None = None) -> tuple[Labels, tuple[str, ...]]:
        """Refuse what `fit` cannot work with. Returns the labels and classes it would learn."""
        if self.network is not None:
            check_network(self.network)
        window_cutting(self.min_points, WINDOWS)
        if self.seed < 0:
            raise WakelineError(f"--seed must be zero or more, not {self.seed}.")
        truth = Labels(labels)
        known = sorted({*truth.own.values()}) if truth.own else CLASSES
        classes = chosen_classes(self.classes, known)
        if len(classes) < 2:
            raise WakelineError(f"Every label is '{classes[0]}'; training needs two classes.")
        require_training()
        return truth, classes

    def predict(
        self,
        source: Source,
        per: Unit = "vessel",
        *,
        adapt: bool = True,
        motion_only: bool = False,
        min_points: int | None = None,
        geometry: bool = False,
        **reading: Unpack[Reading],
    ) -> pl.DataFrame:
        """One row for every vessel, or for every window; with `geometry`, and its line as WKB.

        A vessel's row learns from the other vessels unless `adapt` is off, and from the size of its
        hull unless `motion_only`. A window's row does neither.
        """
        if per not in get_args(Unit):
            raise WakelineError(f"--per must be vessel or window, not '{per}'.")
        windows, judge = (
            self.window_table(min_points, geometry),
            self.judge(min_points, motion_only),
        )
        reading.setdefault("single_pass", True)
        with opened(source, **reading) as traffic:
            if per == "window":
                return pl.concat(traffic.map(windows))
            return vessel_types(self.model, traffic.map(judge), traffic.tally, adapt=adapt)[0]

    def adapted(
        self,
        source: Source,
        *,
        motion_only: bool = False,
        min_points: int | None = None,
        **reading: Unpack[Reading],
    ) -> Self:
        """A copy adapted to this input, in place of any earlier one, to `save` or use again."""
        judge, afresh = self.judge(min_points, motion_only), replace(self.model, adaptation=None)
        reading.setdefault("single_pass", True)
        with opened(source, **reading) as traffic:
            return self._of(vessel_types(afresh, traffic.map(judge), traffic.tally)[1])

    def judge(
        self, min_points: int | None = None, motion_only: bool = False
    ) -> Callable[[Fleet], JudgedPart]:
        cutting = window_cutting(min_points, self.model.cutting)
        # Only the last step needs the adaptation, and this one may travel to a cluster.
        return partial(replace(self.model, adaptation=None).judge, cutting, motion_only)

    def window_table(
        self, min_points: int | None = None, geometry: bool = False
    ) -> Callable[[Fleet], pl.DataFrame]:
        cutting = window_cutting(min_points, self.model.cutting)
        return partial(tables.per_window, self.model, cutting, geometry=geometry)

    def evaluate(
        self,
        source: Source,
        labels: LabelSource | None = None,
        *,
        classes: Sequence[str] | None = None,
        motion_only: bool = False,
        min_points: int | None = None,
        **reading: Unpack[Reading],
    ) -> Evaluation:
        """Compare with the declared types or `labels`, among all classes or only `classes`.

        This scores the model as it stands, without adapting it to the input.
        """
        model, names = self.model, chosen_classes(classes, self.classes_)
        cutting = window_cutting(min_points, model.cutting)
        predict = partial(_predict_labelled, model, cutting, motion_only, Labels(labels), names)
        reading.setdefault("single_pass", True)
        with opened(source, **reading) as traffic:
            parts, known = zip(*traffic.map(predict), strict=True)
        if not any(len(part.truth) for part in parts):
            raise WakelineError(
                f"No vessel under way is labelled {', '.join(names)}; "
                "give data with declared types, or --labels."
            )
        return Evaluation.of(parts, names, [model.classes.index(n) for n in names], sum(known))

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """A saved model; by default the one shipped with Wakeline."""
        return cls._of(shipped_model() if path is None else TypeModel.load(path))

    @classmethod
    def _of(cls, model: TypeModel) -> Self:
        classifier = cls(model.predictor.network, seed=model.record["seed"])
        classifier._fitted = model
        return classifier

    @property
    def model(self) -> TypeModel:
        if self._fitted is None:
            raise WakelineError("This classifier is not trained; call fit, or use load.")
        return self._fitted

    @property
    def classes_(self) -> tuple[str, ...]:
        return self.model.classes

    @property
    def history_(self) -> list[Epoch]:
        """A named network's training, epoch by epoch."""
        return self.model.predictor.history_

    @property
    def scores_(self) -> Evaluation:
        return Evaluation.from_json(self.model.record["scores"])


def _predict_labelled(
    model: TypeModel,
    cutting: Cutting,
    motion_only: bool,
    labels: Labels,
    classes: Sequence[str],
    fleet: Fleet,
) -> tuple[Predictions, int]:
    """The predictions on the labelled vessels, and how many of those the model was trained on."""
    truth = labels.numbered(fleet.vessels, classes)
    seen = model.observe(fleet, cutting, motion_only)
    evidence = model.predictor.evidence(seen)
    profiles = model.profiles(fleet, seen, evidence)
    known = np.isin(profiles.ids[truth[evidence.vessels] >= 0], model.trained_on)
    log_p = model.verdicts(profiles).log_p
    return Predictions.of(evidence, model.calibration, log_p, truth, truth >= 0), int(known.sum())
