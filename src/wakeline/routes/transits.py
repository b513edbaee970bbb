"""How many ships passed the middle of each route, whichever route their trips are on."""

from collections.abc import Sequence

import numpy as np

from wakeline.compiled import Ints
from wakeline.geo.shapes import lines
from wakeline.ports.crossings import Gates
from wakeline.routes.route import Route
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.paths import rows_at
from wakeline.tracks.resample import to_lon_lat

_GATE_WIDTHS, _GATE_MARGIN_M = 2.0, 20.0  # to take in ships that pass just outside the corridor


def middle_gates(routes: Sequence[Route]) -> Gates:
    """A line across each route's water, drawn from port to starboard: ships cross to its left."""
    ends = []
    for route in routes:
        corridor, water = route.geometry, route.geometry.widened(_GATE_WIDTHS, _GATE_MARGIN_M)
        middle = np.interp([corridor.length / 2], corridor.along, np.arange(len(route.lon)))
        table = np.column_stack([corridor.line, corridor.starboard, -water.left, water.right])
        centre, starboard, sides = np.split(rows_at(table, middle)[0], [3, 6])
        ends.append(centre + np.outer(sides, starboard))
    return Gates.of(lines(*to_lon_lat(np.concatenate(ends)), np.arange(len(routes) + 1) * 2))


def count_transits(gates: Gates, routes: int, fleet: Fleet) -> Ints:
    crossings, _ = gates.crossed(fleet)
    return np.bincount(crossings.shape[crossings.to_left], minlength=routes)
