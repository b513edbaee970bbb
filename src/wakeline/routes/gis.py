"""Routes out to a GIS, and back."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from wakeline.ais.shape_file import ShapeSource, read_shapes
from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.geo.shapes import DIGITS, LINE, POLYGON, Geometries, lines, within_the_world
from wakeline.routes.placement import Stations
from wakeline.routes.route import Route


class Drawn(NamedTuple):
    """A route as it comes from a GIS: rows of longitude and latitude."""

    id: str | None
    name: str | None
    line: Floats
    outline: list[Floats]  # the rings of its corridor, if it has one


def centre_lines(stations: Stations) -> Geometries:
    return lines(stations.lon, stations.lat, stations.offsets)


def corridors(routes: Sequence[Route]) -> Geometries:
    return np.array([_corridor(route) for route in routes], object)


def read_drawn(source: ShapeSource) -> list[Drawn]:
    """Each line, with the polygon of the same id as its corridor."""
    shapes = read_shapes(source)
    ids, names = shapes.field("route", "id", "name"), shapes.field("name")
    rows = list(zip(ids, names, shapes.dimension, shapes.geometry, strict=True))
    outlines = {
        route: list(
            map(shapely.get_coordinates, shapely.get_exterior_ring(shapely.get_parts(shape)))
        )
        for route, _, dimension, shape in rows
        if route and dimension == POLYGON
    }
    drawn = [
        Drawn(route, name, shapely.get_coordinates(shape), outlines.get(route, []))
        for route, name, dimension, shape in rows
        if dimension == LINE
    ]
    if not drawn:
        raise WakelineError(
            f"{shapes.source} holds no line; draw each route as one, in its direction."
        )
    for route, count in Counter(each.id for each in drawn).items():
        if route and count > 1:
            raise WakelineError(
                f"{count} lines in {shapes.source} are named {route!r}; rename all but one."
            )
    return drawn


def _corridor(route: Route) -> Any:
    lon, lat = route.corridor()
    ring = shapely.Polygon(np.column_stack([np.unwrap(lon, period=360), lat]))
    # The inner edge of a tight bend crosses itself.
    shape = shapely.make_valid(ring, method="structure", keep_collapsed=False)
    if np.abs(np.diff(lon)).max() > 180:
        shape = within_the_world(shape)
    return shapely.orient_polygons(shapely.set_precision(shape, 10**-DIGITS))
