"""`wakeline classify`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, show_table

if TYPE_CHECKING:
    import polars as pl

    from wakeline.tracks.traffic import Traffic

ModelPath = Annotated[
    Path | None, Option(help="A file from `wakeline train`. Default: the shipped model.")
]
MinPoints = Annotated[
    int | None, Option(min=1, help="The fewest points in a window. Default: 15 minutes' worth.")
]


def _check(model: Path | None) -> None:
    from wakeline.vessels.classifier import VesselClassifier

    VesselClassifier.load(model)


@checked_by(_check)
@reads_positions
def command(
    traffic: "Traffic",
    output: Output = None,
    model: ModelPath = None,
    per: Annotated[Literal["vessel", "window"], Option(help="What a row is.")] = "vessel",
    min_points: MinPoints = None,
) -> None:
    """Tell each ship's type from how it moves."""
    import polars as pl

    from wakeline.vessels.classifier import VesselClassifier

    parts = VesselClassifier.load(model).predict_parts(traffic, per, min_points)
    if output is not None:
        deliver(parts, output)
    elif per == "window":
        deliver((part.select(pl.exclude("^p_.*$")) for part in parts), None)
    else:
        show_types(pl.concat(parts))


def show_types(vessels: "pl.DataFrame", rows: int = 20) -> None:
    """Mismatches first, then from each declared type in turn the vessels watched longest."""
    import polars as pl

    turn = pl.col("windows").rank("ordinal", descending=True).over("declared_type")
    ranked = vessels.sort(~pl.col("mismatch"), pl.col("windows") == 0, turn, "declared_type")
    columns = "mmsi", "name", "declared_type", "predicted_type", "confidence", "mismatch"
    show_table(ranked.select(columns), "Vessel types", rows)
    console.print(
        f"{vessels['predicted_type'].count():,} of {len(vessels):,} vessels moved enough to judge. "
        f"Declared types that the movement contradicts: {vessels['mismatch'].sum():,}."
    )
