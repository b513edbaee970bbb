"""A fleet's types as the tables that `classify` returns."""

import numpy as np
import polars as pl

from wakeline.compiled import Floats
from wakeline.tracks.arrays import as_datetimes
from wakeline.tracks.cut import Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.summary import line_column
from wakeline.vessels.model import TypeModel

_CATCH_ALL = "other"  # declaring it rules nothing out


def per_window(
    model: TypeModel, cutting: Cutting, fleet: Fleet, *, geometry: bool = False
) -> pl.DataFrame:
    windows = fleet.cut(cutting)
    answer, columns = _predictions(model.window_probabilities(windows), model.classes)
    names = fleet.vessels["name"].gather(windows.vessel)
    return pl.DataFrame(
        {
            "mmsi": fleet.ids(windows),
            "start": as_datetimes(windows.start),
            "end": as_datetimes(windows.end),
            "points": windows.sizes,
            "declared_type": fleet.vessels["declared_type"].gather(windows.vessel),
        }
    ).with_columns(*answer, *columns, names, *[line_column(windows)] if geometry else [])


def per_vessel(model: TypeModel, cutting: Cutting, fleet: Fleet) -> pl.DataFrame:
    vessels, windows = fleet.vessels, fleet.cut(cutting)
    evidence = model.predictor.evidence(fleet.tracks, windows)
    probabilities = np.full((len(vessels), len(model.classes)), np.nan)
    probabilities[evidence.vessels] = model.calibration.vessel(evidence.vessel_terms)
    answer, columns = _predictions(probabilities, model.classes)
    declared, shared = pl.col("declared_type"), pl.col("shared_identity")
    contradicted = [
        (declared == name) & (pl.lit(column) < model.calibration.mismatch_below)
        for name, column in zip(model.classes, columns, strict=True)
        if name != _CATCH_ALL
    ]
    mismatch = pl.any_horizontal(contradicted) & (declared != pl.lit(answer[0])) & ~shared
    counts = pl.Series("windows", np.bincount(windows.vessel, minlength=len(vessels)))
    note = (
        pl.when(pl.col("first_seen").is_null())
        .then(pl.lit("sent no valid position"))
        .when(pl.lit(counts) == 0)
        .then(pl.lit("never moved enough, or was heard too seldom, to judge"))
        .when(shared)
        .then(pl.lit("two ships share this id, so the type is a blend"))
    )
    return vessels.select(
        *("mmsi", "name", "imo", "first_seen", "last_seen", "declared_type", *answer),
        *(mismatch.fill_null(False).alias("mismatch"), shared),
        *(counts, *columns),
        note=note,
    )


def _predictions(
    probabilities: Floats, classes: tuple[str, ...]
) -> tuple[list[pl.Series], list[pl.Series]]:
    """The type with its confidence, and the `p_` columns. A row of NaN gives nulls."""
    best = probabilities.max(axis=1)
    choice = np.where(np.isnan(best), len(classes), probabilities.argmax(axis=1))
    predicted = pl.Series("predicted_type", [*classes, None], pl.String).gather(choice)
    # Rounding hides the last digits, which differ from one processor to the next.
    names = ["confidence", *(f"p_{name}" for name in classes)]
    numbers = pl.DataFrame(
        dict(zip(names, [best, *probabilities.T], strict=True)), nan_to_null=True
    )
    confidence, *rest = numbers.select(pl.all().round_sig_figs(6))
    return [predicted, confidence], rest
