"""Naming places after the towns beside them."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import wrapped
from wakeline.geo.coastline import shore_distance
from wakeline.geo.sphere import METRES_PER_DEGREE, bearings, distances

TOWNS_FILE = Path(__file__).parents[1] / "data" / "towns.parquet"
PER_DEGREE = 1000  # the file's coordinates are whole numbers
BAND_DEGREES = 0.2  # its rows run west to east, band by band from the south

INSHORE_M = 2000.0  # from the shore; further out is open water
OUTSKIRTS_M = 40_000.0  # only where no town lies this near is a further one sought,
FURTHEST_TOWN_M = 100_000.0  # up to this
# A town's distance is divided by its population to this power: a berth is named after its
# neighbourhood, and a port after the city that the neighbourhood belongs to.
LOCAL, PORT = 0.25, 0.6
_SMALLEST_POPULATION = 500  # which is also assumed where none is known
_TOWN_RADIUS_M = 300.0  # added to every distance, as a town is no point
_WATER_WEIGHT = 10.0  # a metre of water on the way to a town counts as so many of land
_WIDEST_HARBOUR_M = 1500.0  # across more water, a town's size counts for nothing
_SURELY_WATER_M = 150.0  # from the shore; a way along a waterfront crosses no water
_WAY = np.linspace(0, 1, 9) ** 1.5  # is tried for water between these shares, closest at first
_POINTS_AT_ONCE = 4000
_REMOTE_M, _CITY = 20_000.0, 100_000  # so far from a town of fewer people, a place is not in it
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class _Towns(NamedTuple):
    name: pl.Series
    lon: Floats
    lat: Floats
    population: Ints
    order: Floats  # ascending: see `sort_key`


def nearest_towns(lon: Floats, lat: Floats, power: float = LOCAL) -> pl.DataFrame:
    """For each point, the `town` that it belongs to, `town_m` away, and its `shore_m`.

    Inshore, a town on the same side of the water is preferred, and a remote point's `town` is such
    as `35 km S of Galliano`. With no town within `FURTHEST_TOWN_M`, it is the point's coordinates
    and `town_m` is null. `town_at` tells towns of one name apart.
    """
    towns, lon, shore = _towns(), wrapped(lon), shore_distance(lon, lat)
    rows = np.full(len(lon), -1)
    for reach, pull in ((OUTSKIRTS_M, power), (FURTHEST_TOWN_M, 0.0)):
        unnamed = np.flatnonzero(rows < 0)
        for some in np.array_split(unnamed, len(unnamed) // _POINTS_AT_ONCE + 1):
            rows[some] = _choose(lon[some], lat[some], shore[some], reach, pull)
    found, name, way = pl.Series(rows >= 0), towns.name[rows], (towns.lon[rows], towns.lat[rows])
    metres = distances(*way, lon, lat)
    remote = metres > np.where(towns.population[rows] < _CITY, _REMOTE_M, OUTSKIRTS_M)
    kilometres = pl.Series(5 * np.rint(metres / 5000).astype(np.int64)).cast(pl.String)
    beyond = kilometres + " km " + compass_points(bearings(*way, lon, lat)) + " of " + name
    name = beyond.zip_with(pl.Series(remote & (shore <= INSHORE_M)), name)
    return pl.select(
        town=pl.when(found).then(name).otherwise(_coordinates(lon, lat)),
        town_m=pl.when(found).then(pl.Series(metres)),
        shore_m=pl.Series(shore),
        town_at=pl.when(found).then(_coordinates(*way)),
    )


def compass_points(bearing: Floats) -> pl.Series:
    return pl.Series(_COMPASS).gather(np.rint(bearing / 45).astype(np.int64) % len(_COMPASS))


def place_name() -> pl.Expr:
    """Of the columns of `nearest_towns`: the town, or in open water "off" it."""
    offshore = (pl.col("shore_m") > INSHORE_M) & pl.col("town_m").is_not_null()
    return pl.when(offshore).then("off " + pl.col("town")).otherwise("town")


def sort_key(lon: Floats, lat: Floats) -> Floats:
    return np.floor(lat / BAND_DEGREES) * 400 + lon


@cache
def _towns() -> _Towns:
    table = pl.read_parquet(TOWNS_FILE, glob=False)
    lon, lat = (table[axis].to_numpy() / PER_DEGREE for axis in ("lon", "lat"))
    return _Towns(table["name"], lon, lat, table["population"].to_numpy(), sort_key(lon, lat))


def _choose(lon: Floats, lat: Floats, shore: Floats, reach: float, power: float) -> Ints:
    """Each point's row among the towns, or -1."""
    towns, chosen = _towns(), np.full(len(lon), -1)
    point, town = _in_box(lon, lat, reach / METRES_PER_DEGREE)
    east, north = wrapped(towns.lon[town] - lon[point]), towns.lat[town] - lat[point]
    metres = np.sqrt((east * np.cos(np.radians(lat))[point]) ** 2 + north**2) * METRES_PER_DEGREE
    size = np.maximum(towns.population[town] / _SMALLEST_POPULATION, 1) ** power
    cost, settled = (metres + _TOWN_RADIUS_M) / size, shore[point] > INSHORE_M
    open_pairs = np.flatnonzero(metres <= reach)
    # Water only adds to a cost, so it is measured for each point's best town until that stays best.
    while len(open_pairs):
        best = open_pairs[_lowest(cost[open_pairs], point[open_pairs])]
        chosen[point[best]] = town[best]
        best = best[~settled[best]]
        at = point[best]
        water = _water_share(lon[at], lat[at], east[best], north[best]) * metres[best]
        water = np.maximum(water - np.maximum(shore[at], 0), 0)  # every way starts with that much
        size[best[water > _WIDEST_HARBOUR_M]] = 1
        cost[best] = (metres[best] + _TOWN_RADIUS_M + (_WATER_WEIGHT - 1) * water) / size[best]
        settled[best] = True
        undecided = np.zeros(len(lon), np.bool_)
        undecided[at[water > 0]] = True
        open_pairs = open_pairs[undecided[point[open_pairs]]]
    return chosen


def _water_share(lon: Floats, lat: Floats, east: Floats, north: Floats) -> Floats:
    """Of the straight way from each point by so many degrees."""
    middles = (_WAY[1:] + _WAY[:-1]) / 2
    x, y = lon[:, None] + np.outer(east, middles), lat[:, None] + np.outer(north, middles)
    wet = shore_distance(x.ravel(), y.ravel(), _SURELY_WATER_M) >= _SURELY_WATER_M
    return wet.reshape(x.shape) @ np.diff(_WAY)


def _in_box(lon: Floats, lat: Floats, degrees: float) -> tuple[Ints, Ints]:
    """Pairs of a point and a town within so many degrees of latitude of it, or a little more."""
    bands = math.ceil(degrees / BAND_DEGREES)
    north = lat[:, None, None] + BAND_DEGREES * np.arange(-bands, bands + 1)[:, None]
    laps = lon[:, None, None] + np.array([-360, 0, 360])
    width = np.minimum(degrees / np.cos(np.radians(lat)), 179)[:, None, None]
    first, end = (
        _towns().order.searchsorted(sort_key((laps + side * width).clip(-181, 181), north))
        for side in (-1, 1)
    )
    sizes = (end - first).ravel()
    town = np.arange(sizes.sum()) + np.repeat(end.ravel() - sizes.cumsum(), sizes)
    return np.arange(len(lon)).repeat((end - first).sum(axis=(1, 2))), town


def _lowest(cost: Floats, point: Ints) -> Ints:
    """Where each run of one `point` first has its lowest cost."""
    starts = np.flatnonzero(np.diff(point, prepend=-1))
    lowest = np.minimum.reduceat(cost, starts).repeat(np.diff(starts, append=len(cost)))
    rows = np.flatnonzero(cost == lowest)
    return rows[rows.searchsorted(starts)]


def _coordinates(lon: Floats, lat: Floats) -> pl.Series:
    """Such as `28.1N 89.3W`."""
    north, east = (
        pl.Series(np.abs(axis).round(1)).cast(pl.String) + pl.Series(sides)[1 * (axis < 0)]
        for axis, sides in ((lat, ["N", "S"]), (lon, ["E", "W"]))
    )
    return north + " " + east
