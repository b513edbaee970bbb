"""`wakeline classify`"""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, show_table

if TYPE_CHECKING:
    from concurrent.futures import Future

    import polars as pl

    from wakeline.tracks.traffic import Traffic
    from wakeline.vessels.classifier import VesselClassifier

ModelPath = Annotated[
    Path | None, Option(help="A file from `wakeline train`. Default: the shipped model.")
]
MinPoints = Annotated[
    int | None, Option(min=1, help="The fewest points in a window. Default: 15 minutes' worth.")
]


@lru_cache(maxsize=1)
def _loading(path: Path | None) -> "Future[VesselClassifier]":
    from concurrent.futures import ThreadPoolExecutor

    from wakeline.vessels.classifier import VesselClassifier

    pool = ThreadPoolExecutor(1)
    future = pool.submit(VesselClassifier.load, path)
    pool.shutdown(wait=False)
    return future


def start_loading(model: Path | None) -> None:
    """The shipped model loads while the input is read. The user's own must prove sound first."""
    _loading.cache_clear()
    future = _loading(model)
    if model is not None:
        future.result()


def loaded(model: Path | None) -> "VesselClassifier":
    """The model that `start_loading` was given, so that a command reads its file once."""
    return _loading(model).result()


@checked_by(start_loading)
@partial(reads_positions, single_pass=True)
def command(
    traffic: "Traffic",
    output: Output = None,
    model: ModelPath = None,
    per: Annotated[Literal["vessel", "window"], Option(help="What a row is.")] = "vessel",
    min_points: MinPoints = None,
) -> None:
    """Tell each ship's type from how it moves."""
    import polars as pl

    from wakeline.output.tables import takes_geometry

    parts = traffic.map(loaded(model).tabulator(per, min_points, takes_geometry(output)))
    if output is not None:
        deliver(parts, output)
    elif per == "window":
        deliver((part.select(pl.exclude("^p_.*$", "name")) for part in parts), None)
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
