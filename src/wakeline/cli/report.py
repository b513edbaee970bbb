"""`wakeline report`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wakeline.cli.checks import checked_by
from wakeline.cli.classify import ModelPath
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import PagePath, console, say

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


def _check(routes: Path | None, model: Path | None) -> None:
    from wakeline.pipeline.route_map import RouteMap
    from wakeline.vessels.classifier import VesselClassifier

    VesselClassifier.load(model)
    if routes is not None:
        RouteMap.load(routes)


@checked_by(_check)
@reads_positions
def command(
    traffic: Traffic,
    output: PagePath = Path("report.html"),
    routes: Annotated[
        Path | None,
        Option(metavar="MAP", help="A map from `routes learn`; by default, learned here."),
    ] = None,
    model: ModelPath = None,
    title: Annotated[str, Option(help="The page's heading.")] = "AIS traffic",
) -> None:
    """Put types, routes and anomalies on one page that works offline."""
    from wakeline.report.api import write_report

    answers = write_report(traffic, output, routes=routes, model=model, title=title)
    console.print("\n".join(answers.summary()))
    say(f"Wrote {output}")
