"""`wakeline count`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, deliver

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(at: Path | None, grid: float | None, by: list[str] | None) -> None:
    from wakeline.pipeline.counts import counting_of

    if at is None or not at.is_fifo():  # a pipe can be read only once
        counting_of(at, grid, by)


@checked_by(_check)
@partial(reads_positions, single_pass=True)
def command(
    traffic: Traffic,
    output: Output = None,
    at: Annotated[
        Path | None,
        Option(metavar="SHAPES", help="A file of lines and polygons, or LON,LAT,LON,LAT."),
    ] = None,
    grid: Annotated[
        float | None, Option(metavar="METRES", help="Ship-hours in cells of this size.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Totals by type, direction, hour, day, vessel or shape."),
    ] = None,
) -> None:
    """Count the ships that crossed lines, visited polygons, or lay in the cells of a grid."""
    from wakeline.output.tables import takes_geometry
    from wakeline.pipeline.counts import count_traffic

    table = count_traffic(traffic, at, grid=grid, by=by, geometry=takes_geometry(output))
    if output is None and grid is not None:
        table = table.sort("hours", descending=True, maintain_order=True)
    deliver(table, output)
