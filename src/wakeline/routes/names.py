"""What routes, and the ends of trips, are called."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from wakeline.compiled import Floats
from wakeline.geo.cells import Cells
from wakeline.geo.towns import INSHORE_M, LOCAL, PORT, nearest_towns, place_name
from wakeline.routes.route import LONG_ROUTE_M, Route, compass_point

_WORDS = {"N": "north", "E": "east", "S": "south", "W": "west"}
_AT = "bound at "
_ENDS = Cells(300.0)  # trips that end in one cell end in one place

_Place = dict[str, Any]


def route_names(routes: Sequence[Route]) -> list[str]:
    """Such as "Clinton to Mukilteo", "Southeast from Houston" or "Northbound off Ouessant"."""
    names: dict[int, str] = {}
    middles: dict[int, str] = {}
    # A long route runs between ports, and a short one between their parts. Where its ends are
    # still in one town, the very nearest places may tell them apart.
    for power, shortest in ((PORT, LONG_ROUTE_M), (LOCAL, 0.0), (0.0, 0.0)):
        rows = [
            row
            for row, route in enumerate(routes)
            if not route.name and route.length_m >= shortest and _AT in names.get(row, _AT)
        ]
        lon, lat = np.hstack([np.empty((2, 0)), *(routes[row].landmarks for row in rows)])
        towns = nearest_towns(lon, lat, power).select(
            "town", place=place_name(), inshore=pl.col("shore_m") <= INSHORE_M
        )
        places = towns.to_dicts()
        for row, *ends in zip(rows, places[::3], places[1::3], places[2::3], strict=True):
            if _AT not in (name := _name(routes[row], *ends)) or row not in names:
                names[row], middles[row] = name, ends[1]["town"]
    alike = Counter(names.values())
    for row, name in names.items():
        if alike[name] > 1 and middles[row] not in name:
            names[row] = f"{name} via {middles[row]}"
    return [route.name or names[row] for row, route in enumerate(routes)]


def end_names(lon: Floats, lat: Floats) -> tuple[pl.Series, pl.Series]:
    """The origins and destinations of trips, from arrays of shape (2, trips)."""
    origin, destination = _places(lon, lat, LOCAL)
    alike = (origin == destination).arg_true()
    start, end = _places(lon[:, alike], lat[:, alike], 0.0)
    apart = start != end
    rows = alike.filter(apart)
    return origin.scatter(rows, start.filter(apart)), destination.scatter(rows, end.filter(apart))


def _places(lon: Floats, lat: Floats, power: float) -> tuple[pl.Series, pl.Series]:
    cells, row = np.unique(_ENDS.of(lon, lat).ravel(), return_inverse=True)
    names = nearest_towns(*_ENDS.centre(cells), power).select(place_name()).to_series()
    return names[row[: lon.shape[1]]], names[row[lon.shape[1] :]]


def _name(route: Route, start: _Place, middle: _Place, end: _Place) -> str:
    heading = "".join(_WORDS[letter] for letter in compass_point(route)).capitalize()
    if start["inshore"] and end["inshore"] and start["town"] != end["town"]:
        return f"{start['town']} to {end['town']}"
    if start["inshore"] != end["inshore"]:
        return (
            f"{heading} from {start['town']}" if start["inshore"] else f"{heading} to {end['town']}"
        )
    offshore = middle["place"] != middle["town"]
    return f"{heading}bound {middle['place']}" if offshore else heading + _AT + middle["town"]
