"""Whether a stop was at a berth, at an anchorage or adrift.

Each sign adds to or takes from the odds of lying alongside, and none decides alone: statuses go
stale, compasses stick, and the coastline lacks rivers and new quays.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wakeline.compiled import Floats
from wakeline.geo.cells import Cells, distinct, find

BERTH, ANCHORAGE, ADRIFT = "berth", "anchorage", "adrift"

# Each sign is a broken line, from a measurement to the logarithm of the odds of a berth.
_BY_MOVEMENT = [3, 12, 40], [2, 0, -2]  # metres
_BY_RIDING = [0.1, 0.7], [1, -3]
_STEADY_YAW, _STEADY_ODDS = 1.0, 2.5  # degrees; in place of riding
_BY_GYRO_YAW = [1, 3], [2.5, -4]  # degrees; a small craft's compass wanders that much at a quay
_BY_MANOEUVRING = [0.0, 0.15], [0, 3.5]  # inshore, as a tug that works a terminal or barge fleet
_BY_SHORE = [-300, 200, 800, 2500, 6000, 10_000], [1, 0.5, 0, -2, -4.5, -10]  # metres
_STATUS_ODDS = 2.0
_NEIGHBOUR_ODDS = 2.5  # at most, from how ships lay in the cells around
_NEIGHBOURHOOD = Cells(100.0)
_TELLING_HOURS = 1.0  # a shorter stop says less, of itself and of its neighbourhood

_BRIEF_HOURS = [2000, 10_000], [0.33, 1.0]  # by metres from the shore; nobody anchors for less
_LANDING_M = 400.0  # from the shore; further out is no pier, unless others lie there
_LANDING_STOPS = 4  # so many in one neighbourhood mark a landing
_STILL_DRIFT, _STEADY_DRIFT = 100.0, 400.0  # metres an hour: 0.05 and 0.2 knots
_WIDEST_SWING_M = 1200.0  # across an anchor's circle
_RIDING, _WORKING = 0.7, 0.3


def stop_kinds(stops: pl.DataFrame) -> pl.Series:
    """From `hours, lon, lat, shore_m, complete` and the columns of `measure_swing`."""
    of = {column.name: column.to_numpy() for column in stops if column.dtype.is_float()}
    weight = np.minimum(of["hours"] / _TELLING_HOURS, 1)
    own = weight * (_signs(of["moved_m"], _BY_MOVEMENT) + _by_heading(stops))
    inshore = of["shore_m"] < _LANDING_M
    own += weight * inshore * _signs(of["manoeuvring"], _BY_MANOEUVRING)
    own += _STATUS_ODDS * (of["moored"] - of["at_anchor"])
    votes, voters, neighbours = _around(of["lon"], of["lat"], np.tanh(own / 2), weight, 1.0)
    by_neighbours = _NEIGHBOUR_ODDS * votes / (voters + 1)
    alongside = own + by_neighbours + _signs(of["shore_m"], _BY_SHORE) > 0

    brief = (of["hours"] < np.interp(of["shore_m"], *_BRIEF_HOURS)) & stops["complete"].to_numpy()
    landing = (neighbours >= _LANDING_STOPS - 1) | (of["drift"] < _STILL_DRIFT)
    at_pier = inshore & landing & (own + by_neighbours > -1)
    alongside = np.where(brief, at_pier | (alongside & (by_neighbours > 0.5)), alongside)

    steady = (of["drift"] > _STEADY_DRIFT) & ~(of["rides"] > _RIDING) & (of["at_anchor"] < 0.5)
    travelled = (of["span_m"] > _WIDEST_SWING_M) & (of["drift"] > _STILL_DRIFT)
    alongside &= ~(travelled | (steady & (by_neighbours <= 0.5) & ~brief))
    adrift = brief | steady | travelled | (of["manoeuvring"] > _WORKING)
    kind = np.select([alongside, adrift], [0, 2], 1)
    return pl.Series("kind", [BERTH, ANCHORAGE, ADRIFT]).gather(kind)


def _signs(values: Floats, line: tuple[Sequence[float], Sequence[float]]) -> Floats:
    return np.nan_to_num(np.interp(values, *line))


def _by_heading(stops: pl.DataFrame) -> Floats:
    yaw, rides, gyro = (stops[name].to_numpy() for name in ("yaw", "rides", "gyro"))
    odds = np.where(yaw <= _STEADY_YAW, _STEADY_ODDS, _signs(rides, _BY_RIDING) * (yaw == yaw))
    return np.where(gyro, np.minimum(odds, _signs(yaw, _BY_GYRO_YAW)), odds)


def _around(lon: Floats, lat: Floats, *values: Floats | float) -> list[Floats]:
    """For each stop, each value's sum over the other stops in its cell and the eight around."""
    cell = _NEIGHBOURHOOD.of(lon, lat)
    cells = distinct(cell)
    row, beside = (
        find(cells, cell),
        find(cells, _NEIGHBOURHOOD.around(*_NEIGHBOURHOOD.centre(cells))),
    )
    each = (np.broadcast_to(value, len(row)) for value in values)
    return [np.bincount(row, own, len(cells) + 1)[beside].sum(axis=1)[row] - own for own in each]
