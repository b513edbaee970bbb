"""`wakeline reproduce`: the two papers' experiments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.atomic import check_folder
from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import console, show_table
from wakeline.errors import WakelineError
from wakeline.papers import require_reproduction

if TYPE_CHECKING:
    from wakeline.papers.write_up import WriteUp
    from wakeline.tracks.traffic import Traffic

Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="For the results. Use it again to resume.")
]
Seed = Annotated[int, Option(min=0, help="Seed of the samples, splits and weights.")]


def _check(folder: Path) -> None:
    check_folder(folder, "-o")
    require_reproduction()


@checked_by(_check)
@reads_positions
def vessel_types(
    traffic: Traffic,
    folder: Folder,
    folds: Annotated[
        int, Option(min=0, max=4, help="How many of the four tuning folds to run.")
    ] = 4,
    steps: Annotated[
        int | None, Option(min=1, help="End each training after this many batches.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Run the vessel-type paper's experiment, split at random and by vessel."""
    from wakeline.papers.vessel_types import reproduce

    _show(reproduce(traffic, folder, folds=folds, steps=steps, seed=seed))


def _check_waterways(folder: Path, routes: Path | None, threshold: float | None) -> None:
    from wakeline.pipeline.route_map import RouteMap

    if routes is not None:
        RouteMap.load(routes)
    if threshold is not None and not threshold > 0:
        raise WakelineError(f"--threshold must be above 0 metres, not {threshold}.")
    _check(folder)


@checked_by(_check_waterways)
@reads_positions
def waterways(
    traffic: Traffic,
    folder: Folder,
    routes: Annotated[
        Path | None,
        Option(metavar="MAP", help="Classify this map's five busiest routes, not five clusters."),
    ] = None,
    folds: Annotated[
        int, Option(min=0, max=10, help="How many of the ten folds ResNet50 runs.")
    ] = 10,
    epochs: Annotated[int, Option(min=1, help="Epochs of each training.")] = 20,
    max_trips: Annotated[int, Option(min=50, help="The most trips to train and test on.")] = 2624,
    angle: Annotated[
        float | None, Option(min=0, max=180, help="Degrees of turn that sampling keeps.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Improved QuickBundles' threshold in metres.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Run the waterways paper's experiment: cluster trips, then classify them."""
    from wakeline.papers.waterways import reproduce

    write_up = reproduce(
        traffic,
        folder,
        routes=routes,
        folds=folds,
        epochs=epochs,
        max_trips=max_trips,
        angle=angle,
        threshold=threshold,
        seed=seed,
    )
    _show(write_up)


def _show(write_up: WriteUp) -> None:
    for title, table in write_up.tables.items():
        show_table(table, title)
    console.print(f"The tables and charts are in {write_up.page}.", markup=False)
