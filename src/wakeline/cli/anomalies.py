"""wakeline anomalies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, show_table

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(
    routes: Path | None, false_alarm_rate: float, mmsi: list[str] | None, type: list[str] | None
) -> None:
    from wakeline.ais.options import Selection
    from wakeline.anomalies.scores import threshold
    from wakeline.pipeline.route_map import RouteMap

    threshold(false_alarm_rate)
    Selection.of({"mmsi": mmsi, "type": type})
    if routes is not None:
        RouteMap.load(routes)


@checked_by(_check)
@reads_positions
def command(
    traffic: Traffic,
    routes: Annotated[
        Path | None,
        typer.Option(metavar="MAP", help="A map from `routes learn`; by default, learned here."),
    ] = None,
    per: Annotated[
        Literal["voyage", "event"], typer.Option(help="A row for each voyage, or each finding.")
    ] = "voyage",
    false_alarm_rate: Annotated[
        float, typer.Option(help="The share of ordinary voyages that may be flagged.")
    ] = 0.01,
    output: Output = None,
    mmsi: list[str] | None = None,
    type: list[str] | None = None,
) -> None:
    """Score every voyage, flag the abnormal ones and say why."""
    from wakeline.pipeline.anomalies import find_anomalies

    table = find_anomalies(
        traffic, routes, per=per, false_alarm_rate=false_alarm_rate, mmsi=mmsi, type=type
    )
    if output is not None:
        deliver(table, output, "Anomalies")
        return
    flagged = table.filter("flagged")
    if len(flagged):
        show_table(flagged["mmsi", "score", "reason", "explanation"], "Anomalies, worst first")
    console.print(f"Flagged {per}s: {len(flagged):,} of {len(table):,}.")
