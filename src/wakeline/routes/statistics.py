"""From corridors and the trips in them to routes with speeds, counts and names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.corridor import Corridor
from wakeline.routes.matching import NO_ROUTE, tolerant
from wakeline.routes.route import Route, name_of
from wakeline.routes.sections import Sections, smoothed
from wakeline.tracks.paths import Paths
from wakeline.tracks.resample import to_lon_lat


def measure_routes(
    corridors: Sequence[Corridor], route: Ints, paths: Paths, sog: Floats
) -> list[Route]:
    """A route for each corridor, not yet named, from the paths that `route` puts on it."""
    order = np.argsort(route, kind="stable")
    bounds = np.searchsorted(route[order], np.arange(len(corridors) + 1))
    return [
        _measured(corridor, paths, sog, order[first:end])
        for corridor, first, end in zip(corridors, bounds[:-1], bounds[1:], strict=True)
    ]


def count_traffic(route: Ints, vessel: Ints, routes: int) -> Ints:
    """From each trip's route and vessel: trips and vessels, of shape (routes, 2)."""
    on = np.column_stack([route, vessel])[route != NO_ROUTE]
    rows = (on, np.unique(on, axis=0))
    return np.column_stack([np.bincount(each[:, 0], minlength=routes) for each in rows])


def named(routes: Sequence[Route]) -> tuple[Route, ...]:
    """Busiest first, with an id for each route that has none."""
    taken = Counter(route.id for route in routes)
    result = []
    for route in sorted(routes, key=lambda route: -route.trips):
        name = route.id
        if not name:
            name = stem = name_of(route.geometry)
            while name in taken:
                taken[stem] += 1
                name = f"{stem}-{taken[stem]}"
            taken[name] += 1
        result.append(replace(route, id=name))
    return tuple(result)


def _measured(corridor: Corridor, paths: Paths, sog: Floats, trips: Ints) -> Route:
    passage = tolerant(corridor).follow(paths, trips)
    sections = Sections(corridor.at_stations(passage, sog[passage.rows]))
    speeds = smoothed(sections.quantiles(0.05, 0.5, 0.95), 1).T.copy()
    lon, lat = to_lon_lat(corridor.line)
    flow = sections.flow.astype(np.float64)
    return Route("", lon, lat, corridor.left, corridor.right, speeds, flow, len(trips))
