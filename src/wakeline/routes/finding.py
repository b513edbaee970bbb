"""From trips to routes: each water is searched, and then the trips are put on what was found."""

from itertools import chain, compress

import numpy as np

from wakeline.compiled import Ints, Mask
from wakeline.processes import map_with_helpers
from wakeline.routes.discovery import discover, heard_stretches
from wakeline.routes.ferries import ferry_lines, ferry_numbers
from wakeline.routes.growth import FEWEST_TRIPS, Candidate
from wakeline.routes.joining import joined
from wakeline.routes.matching import NO_ROUTE, Match, match_on_threads
from wakeline.routes.repeats import without_repeats
from wakeline.routes.route import Route
from wakeline.routes.statistics import with_speeds
from wakeline.routes.waters import separate_waters
from wakeline.threads import thread_count
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.paths import Paths, after_gap

_POINTS_FOR_HELPER = 60_000  # whose search outlasts the start of another process


def find_routes(
    trips: Tracks, shaping: Mask | None = None, weight: float = 1.0
) -> tuple[list[Route], Match]:
    """The routes, as yet without ids, and the trips on them. The result depends on their order.

    Only the `shaping` trips are searched. Each trip stands for `weight` in the routes' flow.
    """
    paths = Paths.of(trips)
    searched = trips if shaping is None else trips.take(shaping)
    found = _candidates(paths if shaping is None else Paths.of(searched), searched)
    routes = [Route.along(each.corridor, weight * each.flow) for each in found]
    match = _matched(paths, routes)
    # A route can lose its trips to others that fit them better. Those that stay only gain by it.
    used = np.bincount(match.route[match.route != NO_ROUTE], minlength=len(routes)) >= FEWEST_TRIPS
    orphans = np.flatnonzero(np.append(~used, False)[match.route])
    routes = list(compress(routes, used))
    match = match._replace(route=np.append(used.cumsum() - 1, NO_ROUTE)[match.route])
    match.put(orphans, _matched(paths.take(orphans), routes))
    return with_speeds(routes, match.route, paths, trips.sog), match


def _candidates(paths: Paths, trips: Tracks) -> list[Candidate]:
    if len(trips) < FEWEST_TRIPS:
        return []
    gaps = after_gap(trips)
    stretches, trip = heard_stretches(paths, gaps)
    ferry = ferry_numbers(trips, gaps)[trip]
    waters = [(stretches.take(rows), ferry[rows]) for rows in separate_waters(stretches)]
    # Each route is grown from the trips that earlier ones left, so one water takes one core.
    beside_largest = sum(len(each.points) for each, _ in waters[1:])
    helpers = min(thread_count(), len(waters), 1 + beside_largest // _POINTS_FOR_HELPER) - 1
    return list(chain(*map_with_helpers(_search, waters, helpers)))


def _search(water: tuple[Paths, Ints]) -> list[Candidate]:
    paths, ferry = water
    ferries, crossing = ferry_lines(paths, ferry)
    return without_repeats(joined(discover(paths.take(np.flatnonzero(~crossing)))), ferries)


def _matched(paths: Paths, routes: list[Route]) -> Match:
    return match_on_threads(paths, [r.geometry for r in routes], [r.flow for r in routes])
