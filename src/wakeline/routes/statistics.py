"""The speeds, counts and ids of routes, from the trips on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.routes.matching import NO_ROUTE, tolerant
from wakeline.routes.route import Route, id_of
from wakeline.routes.sections import Sections, smoothed
from wakeline.tracks.paths import Paths


def with_speeds(routes: Sequence[Route], route: Ints, paths: Paths, sog: Floats) -> list[Route]:
    """Each with the speeds and number of the paths that `route` puts on it."""
    order = np.argsort(route, kind="stable")
    bounds = np.searchsorted(route[order], np.arange(len(routes) + 1))
    return [
        _measured(each, paths, sog, order[first:end])
        for each, first, end in zip(routes, bounds[:-1], bounds[1:], strict=True)
    ]


def count_trips(route: Ints, vessel: Ints, routes: int) -> Ints:
    """From each trip's route and vessel: trips and vessels, of shape (routes, 2)."""
    on = np.column_stack([route, vessel])[route != NO_ROUTE]
    rows = (on, np.unique(on, axis=0))
    return np.column_stack([np.bincount(each[:, 0], minlength=routes) for each in rows])


def with_ids(routes: Sequence[Route]) -> tuple[Route, ...]:
    """Busiest first, with an id for each route that has none."""
    taken = Counter(route.id for route in routes)
    result = []
    for route in sorted(routes, key=lambda route: -route.trips):
        name = route.id
        if not name:
            name = stem = id_of(route)
            while name in taken:
                taken[stem] += 1
                name = f"{stem}-{taken[stem]}"
            taken[name] += 1
        result.append(replace(route, id=name))
    return tuple(result)


def _measured(route: Route, paths: Paths, sog: Floats, trips: Ints) -> Route:
    passage = tolerant(route.geometry).follow(paths, trips)
    sections = Sections(route.geometry.at_stations(passage, sog[passage.rows]))
    speeds = smoothed(sections.quantiles(0.05, 0.5, 0.95), 1).T.copy()
    # A drawn route has no flow until its trips are known.
    flow = route.flow if route.flow.any() else sections.flow.astype(np.float64)
    return replace(route, speeds=speeds, flow=flow, trips=len(trips))
