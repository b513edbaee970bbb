"""Corridors for routes that a user drew or edited."""

from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.geo.projection import LocalProjection
from wakeline.routes.corridor import Corridor
from wakeline.routes.discovery import heard_stretches
from wakeline.routes.gis import Drawn
from wakeline.routes.growth import NARROWEST_M, measure_width
from wakeline.routes.matching import match_paths
from wakeline.routes.path_index import PathIndex
from wakeline.routes.route import Route
from wakeline.routes.statistics import with_speeds
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.paths import Paths, after_gap, distance_along, norm, rows_at
from wakeline.tracks.resample import to_lon_lat, to_space

_FIRST_WIDTH = 1 / 40  # of the length: where to look for a bare line's traffic
_FURTHEST_EDGE = 500_000.0  # metres
_COVERED = 0.95  # a polygon that holds less of its line belongs to an earlier drawing of it


def routes_as_drawn(lines: list[Drawn], trips: Tracks) -> list[Route]:
    """A route for each line, with the speeds and counts of the trips on it."""
    paths = Paths.of(trips)
    index = PathIndex(heard_stretches(paths, after_gap(trips))[0])
    corridors = [_corridor_of(line, index) for line in lines]
    flows = [np.zeros(len(each.line)) for each in corridors]
    routes = [
        replace(Route.along(corridor, flow), id=line.id or "", name=line.name or "")
        for line, corridor, flow in zip(lines, corridors, flows, strict=True)
    ]
    return with_speeds(routes, match_paths(paths, corridors, flows).route, paths, trips.sog)


def _corridor_of(drawn: Drawn, index: PathIndex) -> Corridor:
    """The line stays as drawn. Its width is its polygon's, or else that of the traffic on it."""
    line = to_space(*drawn.line.T)
    line = line[np.append(True, norm(np.diff(line, axis=0)) >= 0.5)]
    if len(line) < 2:
        raise WakelineError(f"The line {drawn.id or 'without a name'} has no length; redraw it.")
    width = max(_FIRST_WIDTH * distance_along(line)[-1], 3 * NARROWEST_M)
    corridor = Corridor.around(_subdivided(line, 2 * width), width)
    outlined = _within_outline(corridor, drawn.outline) if drawn.outline else None
    return outlined or measure_width(corridor, index)


def _subdivided(line: Floats, longest: float) -> Floats:
    """The same corners, with stations added on long legs."""
    pieces = np.ceil(norm(np.diff(line, axis=0)) / longest)
    corners = np.append(0, np.cumsum(pieces))
    return rows_at(line, np.interp(np.arange(corners[-1] + 1), corners, np.arange(len(line))))


def _within_outline(corridor: Corridor, rings: list[Floats]) -> Corridor | None:
    import shapely

    flat = LocalProjection.around(*to_lon_lat(corridor.line))

    def plan(points: Floats) -> Floats:
        return np.column_stack(flat.to_metres(*to_lon_lat(points)))

    parts = [shapely.Polygon(plan(to_space(*ring.T))) for ring in rings if len(ring) > 3]
    # The metre closes the cut at the antimeridian, and takes in stations on the end edges.
    shape = shapely.union_all(shapely.buffer(shapely.make_valid(parts), 1.0))
    stations = plan(corridor.line)
    inside = shapely.intersects_xy(shape, *stations.T)
    if inside.mean() < _COVERED:
        return None

    def to_edge(side: int) -> Floats:
        far = plan(corridor.line + side * _FURTHEST_EDGE * corridor.starboard)
        hits = shapely.linestrings(np.stack([stations, far], axis=1)) & shape.boundary
        width = shapely.distance(shapely.points(stations), hits) - 1.0
        # The rays at the two ends run along the polygon's end edges.
        known = inside & np.isfinite(width)
        known[[0, -1]] &= known[1:-1].sum() == 0
        if not known.any():
            raise WakelineError("A corridor is over 500 km wide; draw it closer, or delete it.")
        width = np.interp(corridor.along, corridor.along[known], width[known])
        return np.maximum(width, 1.0)

    return Corridor(corridor.line, to_edge(-1), to_edge(1))
