"""`wakeline tracks`"""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, deliver

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


@partial(reads_positions, particulars=lambda given: given["per"] == "track", single_pass=True)
def command(
    traffic: Traffic,
    output: Output = None,
    cut: Annotated[
        Literal["windows", "trips", "voyages"],
        Option(help="Clock hours under way, moves between stops, or between long stays."),
    ] = "windows",
    per: Annotated[
        Literal["position", "track"], Option(help="A row for each; in a GIS, points or lines.")
    ] = "position",
    min_points: Annotated[int | None, Option(min=1, help="Drop segments with fewer.")] = None,
    min_speed: Annotated[float | None, Option(min=0, help="Slower, in knots, is stopped.")] = None,
    max_speed: Annotated[float | None, Option(min=0, help="Drop faster fixes, in knots.")] = None,
    max_gap: Annotated[float | None, Option(min=0, help="Cut at longer gaps, in seconds.")] = None,
    thin: Annotated[float | None, Option(min=0, help="Keep one fix in so many seconds.")] = None,
) -> None:
    """Cut positions into numbered windows, trips or voyages."""
    import polars as pl

    from wakeline.output.tables import takes_geometry
    from wakeline.tracks.api import cutting_named, track_tables

    speeds = {"min_speed": min_speed, "max_speed": max_speed}
    cutting = cutting_named(cut, min_points=min_points, max_gap=max_gap, thin=thin, **speeds)
    frames = track_tables(traffic, cutting, per, takes_geometry(output))
    if output is None and per == "position":
        keys = ["track", "trip" if cut == "trips" else "mmsi"]  # the id starts with the MMSI
        summary = {"start": pl.min("time"), "end": pl.max("time"), "points": pl.len()}
        frames = (f.group_by(keys, maintain_order=True).agg(**summary) for f in frames)
    deliver(frames, output)
