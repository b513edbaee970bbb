"""Types as the tables that `classify` returns."""

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CATCH_ALL
from wakeline.compiled import Floats, Mask
from wakeline.learning.metrics import log_softmax
from wakeline.tracks.arrays import as_datetimes
from wakeline.tracks.cut import Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.summary import line_column
from wakeline.vessels.labels import Labels
from wakeline.vessels.mismatch import mismatches
from wakeline.vessels.model import TypeModel, Verdicts
from wakeline.vessels.profiles import Profiles

_THIN_HOURS = 0.5  # under way
PLAINLY_FISHING = 0.7
_LIKE_FISHING, _UNMISTAKABLY_FISHING = 0.4, 0.85  # by the fixed model


def per_window(
    model: TypeModel, cutting: Cutting, fleet: Fleet, *, geometry: bool = False
) -> pl.DataFrame:
    windows = model.observe(fleet, cutting).windows
    p = model.window_probabilities(windows)
    names = fleet.vessels["name"].gather(windows.vessel)
    return pl.DataFrame(
        {
            "mmsi": fleet.ids(windows),
            "start": as_datetimes(windows.start),
            "end": as_datetimes(windows.end),
            "points": windows.sizes,
            "declared_type": fleet.vessels["declared_type"].gather(windows.vessel),
        }
    ).with_columns(
        *_predictions(p, p, model.classes), names, *[line_column(windows)] if geometry else []
    )


def per_vessel(
    vessels: pl.DataFrame, profiles: Profiles, verdicts: Verdicts, classes: tuple[str, ...]
) -> pl.DataFrame:
    """`profiles` and `verdicts` have a row for each of the `vessels` that is `judged`."""
    judged, shared = vessels.filter("judged"), pl.col("shared_identity")
    p, in_mix = np.exp(verdicts.log_p), np.exp(log_softmax(verdicts.log_p + np.log(verdicts.mix)))
    declared = Labels().sure(judged, classes)
    contradicted = mismatches(p, declared, classes, judged)
    answers = _predictions(p, in_mix, classes).with_columns(
        mismatch=contradicted & (declared != in_mix.argmax(axis=1)),
        unfamiliar=verdicts.unfamiliar,
        fishing=_plainly_fishing(profiles, in_mix, classes),
    )
    row = vessels.select(pl.when("judged").then(pl.col("judged").cum_sum() - 1)).to_series()
    doubts = (
        pl.when(pl.col("hours") < _THIN_HOURS).then(pl.lit("under way for under half an hour")),
        pl.when("unfamiliar").then(pl.lit("in waters that the model does not know")),
    )
    note = (
        pl.when(pl.col("first_seen").is_null())
        .then(pl.lit("sent no valid position"))
        .when(~pl.col("judged"))
        .then(pl.lit("never moved enough, or was heard too seldom, to judge"))
        .when(shared)
        .then(pl.lit("two ships share this id, so the type is a blend"))
        .otherwise(pl.concat_str(doubts, separator="; ", ignore_nulls=True).replace("", None))
    )
    undeclared = pl.col("declared_type").cast(pl.String).fill_null(CATCH_ALL) == CATCH_ALL
    return vessels.hstack(answers.select(pl.all().gather(row))).select(
        *("mmsi", "name", "imo", "first_seen", "last_seen", "declared_type"),
        *("predicted_type", "confidence", pl.col("mismatch").fill_null(False), shared, "windows"),
        *(f"p_{name}" for name in classes),
        note=note,
        undeclared_fishing=(undeclared & pl.col("fishing") & ~shared).fill_null(False),
    )


def _plainly_fishing(profiles: Profiles, in_mix: Floats, classes: tuple[str, ...]) -> Mask:
    """The fixed model has a say, so that no fleet hides, or is accused, by its numbers alone."""
    if "fishing" not in classes:
        return np.zeros(len(profiles), bool)
    column = classes.index("fishing")
    alone = np.exp(profiles.log_p[:, column])
    plain = (in_mix[:, column] >= PLAINLY_FISHING) & (alone >= _LIKE_FISHING)
    return np.asarray(plain | (alone >= _UNMISTAKABLY_FISHING))


def _predictions(p: Floats, in_mix: Floats, classes: tuple[str, ...]) -> pl.DataFrame:
    """The likeliest type in the mix with its confidence, and the `p_` columns."""
    numbers = {"confidence": in_mix.max(axis=1)} | {
        f"p_{c}": p[:, n] for n, c in enumerate(classes)
    }
    predicted = pl.Series("predicted_type", classes, pl.String).gather(in_mix.argmax(axis=1))
    # Rounding hides the last digits, which differ from one processor to the next.
    return pl.DataFrame(numbers).select(predicted, pl.all().round_sig_figs(6))
