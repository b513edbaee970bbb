"""`wakeline stops`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, show_table

if TYPE_CHECKING:
    import polars as pl

    from wakeline.tracks.traffic import Traffic


def _check(ports: Path | None, mmsi: list[str] | None, type: list[str] | None) -> None:
    from wakeline.ais.options import Selection
    from wakeline.pipeline.stops import own_ports

    Selection.of({"mmsi": mmsi, "type": type})
    if ports is not None and not ports.is_fifo():  # a pipe can be read only once
        own_ports(ports)


@checked_by(_check)
@partial(reads_positions, single_pass=True)
def command(
    traffic: Traffic,
    output: Output = None,
    per: Annotated[
        Literal["stop", "call"], Option(help="A row for each stop, or each port call.")
    ] = "stop",
    ports: Annotated[
        Path | None, Option(metavar="SHAPES", help="Your own ports, as points or polygons.")
    ] = None,
    mmsi: list[str] | None = None,
    type: list[str] | None = None,
) -> None:
    """Find where ships lay at a berth, at anchor or adrift, and their port calls."""
    from wakeline.pipeline.stops import find_stops

    table = find_stops(traffic, per=per, ports=ports, mmsi=mmsi, type=type)
    if output is not None:
        deliver(table, output)
    else:
        (_show_calls if per == "call" else _show_stops)(table)


def _show_stops(stops: pl.DataFrame) -> None:
    import polars as pl

    places = stops.group_by("place", "kind", "port_code").agg(
        stops=pl.len(), vessels=pl.n_unique("mmsi"), hours=pl.sum("hours").round(1)
    )
    show_table(
        places.sort(-pl.col("hours"), "place", "kind").pipe(_without_blank_codes),
        "Where ships lay longest",
    )
    console.print(f"Stops: {len(stops):,}, of which {stops['complete'].sum():,} are complete.")


def _show_calls(calls: pl.DataFrame) -> None:
    import polars as pl

    whole = pl.col("complete") & (pl.col("berth_hours") > 0)
    ports = calls.group_by("port", "port_code").agg(
        pl.len().alias("calls"),
        pl.n_unique("mmsi").alias("vessels"),
        whole.sum().alias("complete"),
        pl.col("waiting_hours", "berth_hours").filter(whole).mean().round(1),
    )
    show_table(
        ports.sort("calls", "port", descending=[True, False]).pipe(_without_blank_codes),
        "Port calls",
    )
    console.print("The hours are means of the complete calls that reached a berth.")


def _without_blank_codes(table: pl.DataFrame) -> pl.DataFrame:
    return table if table["port_code"].count() else table.drop("port_code")
