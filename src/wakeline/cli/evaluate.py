"""`wakeline evaluate`"""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.classify import MinPoints, ModelPath, MotionOnly, loaded, start_loading
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import console, show_table

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic
    from wakeline.vessels.evaluation import Evaluation

LabelsPath = Annotated[
    Path | None, Option(help="A table of mmsi and label, in place of the declared types.")
]
Classes = Annotated[str | None, Option(metavar="A,B", help="Only these classes.")]


def _check(model: Path | None, labels: Path | None, classes: str | None) -> None:
    from wakeline.vessels.labels import Labels, chosen_classes

    start_loading(model)
    if classes is not None:
        chosen_classes(classes, loaded(model).classes_)
    Labels(labels)


@checked_by(_check)
@partial(reads_positions, single_pass=True)
def command(
    traffic: Traffic,
    model: ModelPath = None,
    labels: LabelsPath = None,
    classes: Classes = None,
    motion_only: MotionOnly = False,
    min_points: MinPoints = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score a vessel-type model against declared types or your own labels."""
    result = loaded(model).evaluate(
        traffic, labels, classes=classes, motion_only=motion_only, min_points=min_points
    )
    if as_json:
        print(json.dumps(result.to_json(), indent=1))
        return
    show_evaluation(result)
    console.print(
        f"{result.in_training:,} of these {result.vessels:,} vessels were in the model's training "
        f"data{', which flatters the scores' if result.in_training else ''}."
    )


def show_evaluation(result: Evaluation) -> None:
    import polars as pl

    rows = []
    for unit, measured in (("vessel", result.per_vessel), ("window", result.per_window)):
        if measured is None:
            continue
        row = {"per": unit, "count": int(measured.scores.support.sum())}
        for name, (low, high) in measured.intervals.items():
            value = getattr(measured.scores, name)
            row[name.replace("_", " ")] = f"{value:.1%} ({100 * low:.1f}-{100 * high:.1f})"
        rows.append(row | {"calibration error": measured.calibration_error})
    show_table(pl.DataFrame(rows), "Scores, with 95% intervals")
    scores = result.per_vessel.scores
    show_table(scores.per_class().rename({"support": "vessels"}), "Per vessel", len(scores.classes))
    confusion = pl.DataFrame(scores.confusion, list(scores.classes), orient="row")
    confusion.insert_column(0, pl.Series("label \\ predicted", scores.classes))
    show_table(confusion, "Confusion matrix, per vessel", len(confusion))
