"""`wakeline fishing`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.classify import ModelPath, loaded, start_loading
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, show_table

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(
    model: Path | None, area: Path | None, mmsi: list[str] | None, type: list[str] | None
) -> None:
    from wakeline.ais.options import Selection

    # A pipe can be read only once.
    Selection.of({"mmsi": mmsi, "type": type, "area": None if area and area.is_fifo() else area})
    start_loading(model)


@checked_by(_check)
@reads_positions
def command(
    traffic: Traffic,
    output: Output = None,
    per: Annotated[Literal["event", "vessel", "position"], Option(help="What a row is.")] = "event",
    model: ModelPath = None,
    area: Path | None = None,
    mmsi: list[str] | None = None,
    type: list[str] | None = None,
) -> None:
    """Find when and where boats were apparently fishing, and for how many hours."""
    import polars as pl

    from wakeline.pipeline.fishing import fishing_parts

    parts = fishing_parts(traffic, loaded(model), per, {"area": area, "mmsi": mmsi, "type": type})
    if output is not None or per == "position":
        deliver(parts, output)
        return
    table = pl.concat(parts)
    show_table(table.sort("hours", descending=True, maintain_order=True), "Apparent fishing")
    boats = table.filter(pl.col("hours") > 0)["mmsi"].n_unique()
    console.print(f"Hours of apparent fishing: {table['hours'].sum():,.1f}. Boats: {boats:,}.")
