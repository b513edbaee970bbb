"""`wakeline train`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.atomic import check_not_among
from wakeline.cli.checks import checked_by
from wakeline.cli.classify import MinPoints
from wakeline.cli.evaluate import Classes, LabelsPath, show_evaluation
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import SavedFile, console, say

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(
    network: str | None,
    labels: Path | None,
    classes: str | None,
    output: Path,
    other_sea: list[Path] | None,
) -> None:
    from wakeline.vessels.classifier import VesselClassifier

    check_not_among(output, other_sea or [])
    VesselClassifier(network, classes=classes).check(labels)


@checked_by(_check)
@partial(reads_positions, single_pass=True)
def command(
    traffic: Traffic,
    output: SavedFile,
    network: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="In place of the default model: resnet1d-attlstm, scheme-1 to scheme-7, "
            "fishnet, pgru or cnn-lstm.",
        ),
    ] = None,
    other_sea: Annotated[
        list[Path] | None,
        Option(metavar="FILE", exists=True, help="Also learn how ships move there, but not where."),
    ] = None,
    labels: LabelsPath = None,
    classes: Classes = None,
    min_points: MinPoints = None,
    seed: Annotated[int, Option(min=0, help="Seed of the split and the weights.")] = 0,
) -> None:
    """Train a vessel-type model on your data. Run it again to resume."""
    from wakeline.vessels.classifier import VesselClassifier

    classifier = VesselClassifier(network, classes=classes, min_points=min_points, seed=seed)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    classifier.fit(traffic, labels, other_seas=other_sea or (), checkpoint=checkpoint)
    classifier.save(output)
    say(f"Wrote {output}")
    show_evaluation(classifier.scores_)
    console.print("Each of these vessels was scored by a model that had not seen it.")
