"""Vessel types in one call, by the shipped model or a saved one."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Unpack, get_args

import polars as pl

from wakeline.errors import WakelineError
from wakeline.tracks.traffic import Reading, Source, opened
from wakeline.vessels.classifier import Unit, VesselClassifier
from wakeline.vessels.evaluation import Evaluation
from wakeline.vessels.feature_tables import Row, feature_table
from wakeline.vessels.labels import LabelSource

type Model = VesselClassifier | str | os.PathLike[str] | None


def classify(
    source: Source,
    model: Model = None,
    *,
    per: Unit = "vessel",
    adapt: bool = True,
    motion_only: bool = False,
    min_points: int | None = None,
    geometry: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Each vessel's or each window's type, with a probability for every class.

    A vessel's row learns from the other vessels unless `adapt` is off, and from the size of its
    hull unless `motion_only`. With `geometry`, each window has its line as WKB.
    """
    return as_classifier(model).predict(
        source,
        per,
        adapt=adapt,
        motion_only=motion_only,
        min_points=min_points,
        geometry=geometry,
        **reading,
    )


def evaluate(
    source: Source,
    model: Model = None,
    *,
    labels: LabelSource | None = None,
    classes: Sequence[str] | None = None,
    motion_only: bool = False,
    min_points: int | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """A model's scores against the declared types, or against `labels`."""
    return as_classifier(model).evaluate(
        source, labels, classes=classes, motion_only=motion_only, min_points=min_points, **reading
    )


def vessel_features(
    source: Source, *, per: Row = "vessel", **reading: Unpack[Reading]
) -> pl.DataFrame:
    """The default model's features, by name, for each moving vessel, day or window."""
    if per not in get_args(Row):
        raise WakelineError(f"Rows can be per vessel, day or window, not per {per}.")
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        return pl.concat(traffic.map(partial(feature_table, per)))


def as_classifier(model: Model) -> VesselClassifier:
    return model if isinstance(model, VesselClassifier) else VesselClassifier.load(model)
