"""wakeline routes learn, export and assign."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.atomic import check_model_path
from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, deliver, say, show_table

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic

_BUSIEST = 10
_ROUTES_SHOWN = ["route", "name", "transits", "trips", "vessels", "length_m", "width_m", "speed"]
_TRIPS_SHOWN = ["trip", "origin", "destination", "route", "coverage", "offset_m"]


def _map_path(path: Path | None) -> Path | None:
    return None if path is None else check_model_path(path)


def _check_learn(drawn: Path | None) -> None:
    from wakeline.routes.gis import read_drawn

    if drawn is not None and not drawn.is_fifo():  # a pipe can be read only once
        read_drawn(drawn)


@checked_by(_check_learn)
@reads_positions
def learn(
    traffic: Traffic,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The route map to write.", callback=_map_path),
    ] = None,
    drawn: Annotated[
        Path | None,
        typer.Option("--from", help="Take the routes from the lines of this GIS file."),
    ] = None,
) -> None:
    """Learn the routes that traffic keeps to, and what is usual along them."""
    from wakeline.pipeline.routes import learn_routes

    route_map = learn_routes(traffic, drawn=drawn)
    table = route_map.table()[_ROUTES_SHOWN]
    if output is None:
        show_table(table, "Routes", rows=len(table))
    else:
        route_map.save(output)
        show_table(table.head(_BUSIEST), "The busiest routes")
        say(f"Wrote {output} with {len(table):,} routes")


def export(
    routes: Annotated[Path, typer.Argument(metavar="MAP", help="A route map.")],
    output: Output = None,
) -> None:
    """Write the routes for a GIS, or as a table."""
    from wakeline.pipeline.route_map import RouteMap

    route_map = RouteMap.load(routes)
    if output is None:
        show_table(route_map.table()[_ROUTES_SHOWN], "Routes")
    else:
        route_map.export(output)
        say(f"Wrote {output}")


def _check_assign(routes: Path, model: Path | None) -> None:
    from wakeline.pipeline.assignment import classifier_for
    from wakeline.pipeline.route_map import RouteMap

    route_map = RouteMap.load(routes)
    if model is not None:
        classifier_for(route_map, model)


@checked_by(_check_assign)
@reads_positions
def assign(
    traffic: Traffic,
    routes: Annotated[Path, typer.Option(metavar="MAP", help="A map from `routes learn`.")],
    model: Annotated[
        Path | None, typer.Option(help="Let this model from `routes train` choose the route.")
    ] = None,
    output: Output = None,
) -> None:
    """Put every trip on a route, or on none."""
    from wakeline.output.tables import takes_geometry
    from wakeline.pipeline.assignment import assign_routes

    trips = assign_routes(traffic, routes, model=model, geometry=takes_geometry(output))
    deliver(trips if output else trips[_TRIPS_SHOWN], output, "Trips")
