"""The fixed model on the US test vessels: `python -m benchmarks.vessel_accuracy`.

Trained models are kept in the benchmark folder; delete them to train afresh.
"""

import logging

import polars as pl

from benchmarks.vessel_split import FIVE, SEVEN, model_without, us_day
from wakeline import VesselClassifier, read
from wakeline.vessels.evaluation import Measured


def row(title: str, measured: Measured) -> None:
    (low, high), scores = measured.intervals["balanced_accuracy"], measured.scores
    accuracy = f"{scores.balanced_accuracy:.1%} ({100 * low:.1f}-{100 * high:.1f})"
    print(f"| {title} | {scores.support.sum():,} | {accuracy} | {measured.calibration_error:.3f} |")


def main() -> None:
    model, test = VesselClassifier.load(model_without("US test")), us_day()[1]
    traffic = read(test)
    print("| Measure | Count | Balanced accuracy | Calibration error |\n|---|---|---|---|")
    row("5 types, per window", model.evaluate(traffic, classes=FIVE, min_points=15).per_window)
    for classes in (FIVE, SEVEN, None):
        for motion_only in (True, False):
            result = model.evaluate(traffic, classes=classes, motion_only=motion_only)
            title = f"{len(classes or model.classes_)} types{', --motion-only' * motion_only}"
            row(title, result.per_vessel)
    print(result.per_vessel.scores.per_class(), result.per_vessel.scores.confusion)

    for missing in (["heading"], ["heading", "sog", "cog"]):
        result = model.evaluate(test.drop(missing), classes=FIVE, motion_only=True)
        row(f"Without {', '.join(missing)}", result.per_vessel)
    for minutes in (3, 10, 60):
        first = pl.struct("mmsi", pl.col("time").dt.truncate(f"{minutes}m")).is_first_distinct()
        result = model.evaluate(test.filter(first), classes=FIVE, motion_only=True)
        row(f"Every {minutes} minutes", result.per_vessel)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
