"""Vessel types in one call, by the shipped model or a saved one."""

import os
from collections.abc import Sequence
from typing import TypeAlias, Unpack

import polars as pl

from wakeline.tracks.traffic import Reading, Source
from wakeline.vessels.classifier import Unit, VesselClassifier
from wakeline.vessels.evaluation import Evaluation
from wakeline.vessels.labels import LabelSource

Model: TypeAlias = VesselClassifier | str | os.PathLike[str] | None


def classify(
    source: Source,
    model: Model = None,
    *,
    per: Unit = "vessel",
    min_points: int | None = None,
    geometry: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Each vessel's or each window's type, with a probability for every class.

    With `geometry`, each window has its line as WKB.
    """
    return as_classifier(model).predict(
        source, per, min_points=min_points, geometry=geometry, **reading
    )


def evaluate(
    source: Source,
    model: Model = None,
    *,
    labels: LabelSource | None = None,
    classes: Sequence[str] | None = None,
    min_points: int | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """A model's scores against the declared types, or against `labels`."""
    return as_classifier(model).evaluate(
        source, labels, classes=classes, min_points=min_points, **reading
    )


def as_classifier(model: Model) -> VesselClassifier:
    return model if isinstance(model, VesselClassifier) else VesselClassifier.load(model)
