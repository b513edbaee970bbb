"""`wakeline routes train`: a waterway classifier for a route map."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import SavedFile, console, show_table

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(routes: Path, network: str, epochs: int, max_trips: int, seed: int) -> None:
    from wakeline.pipeline.route_map import RouteMap
    from wakeline.pipeline.waterway_classifier import WaterwayClassifier

    WaterwayClassifier(network, epochs=epochs, max_trips=max_trips, seed=seed).check()
    RouteMap.load(routes)


@checked_by(_check)
@reads_positions
def command(
    traffic: Traffic,
    routes: Annotated[Path, Option(metavar="MAP", help="The route map to learn.")],
    output: SavedFile,
    network: Annotated[str, Option(help="resnet50, dense or svm.")] = "resnet50",
    epochs: Annotated[int, Option(help="Passes over the trips.")] = 20,
    max_trips: Annotated[int, Option(help="The most trips to use, shared among routes.")] = 2624,
    seed: Annotated[int, Option(help="Seed of the split and the weights.")] = 0,
) -> None:
    """Train one of the waterways paper's classifiers. Run it again to resume."""
    from wakeline.pipeline.waterway_classifier import WaterwayClassifier

    classifier = WaterwayClassifier(network, epochs=epochs, max_trips=max_trips, seed=seed)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    classifier.fit(traffic, routes, checkpoint=checkpoint).save(output)
    scores = classifier.scores_
    if not scores.support.any():
        console.print("Too few vessels to leave any out, so the model has no scores.")
        return
    show_table(
        scores.per_class().rename({"class": "route", "support": "trips"}), "Vessels left out"
    )
    console.print(f"It agrees with the map on {scores.accuracy:.1%} of their trips.")
