"""The model card's figures: `python -m benchmarks.vessel_accuracy [test] [regions] [denmark]`.

Trained models are kept in the benchmark folder; delete them to train afresh.
"""

import logging
import sys

import numpy as np
import polars as pl

from benchmarks.harness import reference, scratch
from benchmarks.vessel_split import FIVE, SEVEN, us_day
from wakeline import VesselClassifier, classify, read
from wakeline.vessels.evaluation import Measured

REGIONS = {
    "Pacific": (pl.col("lon") < -110) | (pl.col("lon") > 0),
    "Gulf and rivers": pl.col("lon").is_between(-110, -82) & (pl.col("lat") < 41),
    "Atlantic": pl.col("lon").is_between(-82, 0),
}


def trained(name: str, positions: pl.DataFrame) -> VesselClassifier:
    if not (path := scratch(f"{name}.model")).exists():
        VesselClassifier().fit(positions, checkpoint=scratch(f"{name}.checkpoint")).save(path)
    return VesselClassifier.load(path)


def row(title: str, measured: Measured) -> None:
    (low, high), scores = measured.intervals["balanced_accuracy"], measured.scores
    accuracy = f"{scores.balanced_accuracy:.1%} ({100 * low:.1f}-{100 * high:.1f})"
    print(f"| {title} | {scores.support.sum():,} | {accuracy} | {measured.calibration_error:.3f} |")


def on_test_vessels() -> None:
    development, test = us_day()
    model, traffic = trained("development", development), read(test)
    for classes in (FIVE, SEVEN, None):
        for min_points in (15, None):
            result = model.evaluate(traffic, classes=classes, min_points=min_points)
            title = f"{len(classes or model.classes_)} types, --min-points {min_points}"
            row(f"{title}, per window", result.per_window)
            row(f"{title}, per vessel", result.per_vessel)
    print(result.per_vessel.scores.per_class(), result.per_vessel.scores.confusion)

    for missing in (["heading"], ["heading", "sog", "cog"]):
        result = model.evaluate(test.drop(missing), classes=FIVE, min_points=15)
        row(f"Without {', '.join(missing)}", result.per_vessel)
    for minutes in (3, 6, 10):
        first = pl.struct("mmsi", pl.col("time").dt.truncate(f"{minutes}m")).is_first_distinct()
        row(f"Every {minutes} minutes", model.evaluate(test.filter(first), classes=FIVE).per_vessel)
    mismatches(model, test.filter(pl.col("declared_type").is_in(SEVEN)))


def mismatches(model: VesselClassifier, positions: pl.DataFrame) -> None:
    """Each vessel declares its own type, and then one of the six others at random."""
    vessels = positions.unique("mmsi", maintain_order=True)
    own = vessels["declared_type"].replace_strict(SEVEN, range(7), return_dtype=pl.Int64)
    other = (own.to_numpy() + np.random.default_rng(0).integers(1, 7, len(own))) % 7
    swap = pl.col("mmsi").replace_strict(vessels["mmsi"], pl.Series(SEVEN).gather(other))
    for title, rows in (
        ("true", positions),
        ("swapped", positions.with_columns(declared_type=swap)),
    ):
        for min_points in (15, None):
            judged = model.predict(rows, min_points=min_points).drop_nulls("predicted_type")
            share = judged["mismatch"].mean()
            print(f"Mismatched, {title}, --min-points {min_points}: {share:.1%} of {len(judged):,}")


def with_regions_left_out() -> None:
    day = pl.concat(us_day())
    for name, inside in REGIONS.items():
        visited = inside.any().over("mmsi")
        model = trained(f"without {name}", day.filter(~visited))
        row(name, model.evaluate(day.filter(visited), classes=FIVE, min_points=15).per_vessel)


def in_danish_waters() -> None:
    """With the shipped model."""
    path = reference("kattegat-2025-11.parquet")
    groups = pl.read_parquet(path).select(mmsi="MMSI", group="Group").unique()
    groups = groups.unique("mmsi", keep="none")  # some vessels are listed under two
    called = pl.col("predicted_type").eq_missing("fishing").sum()
    print(
        classify(path).join(groups, "mmsi").group_by("group").agg(pl.len(), called_fishing=called)
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {"test": on_test_vessels, "regions": with_regions_left_out, "denmark": in_danish_waters}
    print("| Measure | Count | Balanced accuracy | Calibration error |\n|---|---|---|---|")
    for part in sys.argv[1:] or parts:
        parts[part]()
