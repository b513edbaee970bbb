"""Learning the traffic baseline, part by part.

The traffic is unlabelled and holds oddities of its own, so everything is a count or a quantile.
A vessel's votes in a cell are the root of its passes, so that one ferry cannot outvote the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CLASSES
from wakeline.anomalies.baseline import SECTORS, SMALLEST_CELL, TYPES, TrafficBaseline, sector_of
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import angle_between, wrapped
from wakeline.geo.cells import Cells, distinct, find
from wakeline.routes.network import RouteNetwork
from wakeline.routes.placement import Stations
from wakeline.routes.route import Route
from wakeline.threads import map_on_threads
from wakeline.tracks.arrays import offsets_of
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.legs import Legs
from wakeline.tracks.segmentation import STILL
from wakeline.vessels.labels import Labels

_REACH = 6.0  # half-widths from a centre line; further out, the water is not judged
_FURTHEST_M = 25_000.0  # nor this far outside a corridor, however wide
_MOST_CELLS = 500_000
_ROUTES_AT_ONCE = 16
_MOST_STEPS = 40  # cells crossed in one leg; the ship may have been anywhere on a longer one
_OPPOSITE = 150.0  # degrees between two routes' directions
_SPEED_STEP = 1.04  # from one bin to the next
_QUANTILES = (0.05, 0.5, 0.95)
_FEWEST_SPEEDS = 12  # votes
_UNKNOWN_TYPE = TYPES - 1


class Votes(NamedTuple):
    """What one part's ships did. A `row` is one of the grid's."""

    courses: pl.DataFrame  # row, sector, votes
    speeds: pl.DataFrame  # row, type, bin, votes
    halts: Ints  # a row, for each stop or turning point in or around it


@dataclass(frozen=True)
class BaselineGrid:
    """The cells within reach of a route. Memory depends on these, not on the traffic."""

    grid: Cells
    cells: Ints
    station: Ints
    between: Mask

    @classmethod
    def around(cls, network: RouteNetwork) -> Self:
        grid = Cells(_cell_size(network))
        return cls(grid, *_beside_routes(network, grid))

    def observe(self, fleet: Fleet) -> Votes:
        legs = Legs.of(fleet.tracks)
        rows, leg = _entries(legs, self.grid, self.cells)
        vessel = legs.fixes.vessel[legs.track[leg]]
        entries = pl.DataFrame(
            {
                "row": rows,
                "vessel": vessel,
                "type": (Labels().numbered(fleet.vessels, CLASSES) % TYPES)[vessel],
                "sector": sector_of(legs.course[leg]),
                "bin": np.rint(np.log(legs.knots[leg]) / np.log(_SPEED_STEP)).astype(np.int64),
            }
        )
        votes = pl.len().sqrt().round().cast(pl.Int64).alias("votes")
        courses = entries.group_by("row", "vessel", "sector").agg(votes)
        speeds = entries.group_by("row", "vessel", "type").agg(
            pl.col("bin").median().cast(pl.Int64), votes
        )
        lon, lat = (
            np.append(fleet.stops[axis].to_numpy(), getattr(legs.fixes, axis)[legs.turning_points])
            for axis in ("lon", "lat")
        )
        halts = find(self.cells, self.grid.around(lon, lat).ravel())
        return Votes(
            _total(courses, "row", "sector"),
            _total(speeds, "row", "type", "bin"),
            halts[halts >= 0],
        )

    def baseline(self, stations: Stations, parts: Iterable[Votes]) -> TrafficBaseline:
        """From what `observe` saw in one or more parts."""
        cells, station = self.cells, self.station
        passes, halts = np.zeros((len(cells), SECTORS), np.int32), np.zeros(len(cells), np.int64)
        held: list[pl.DataFrame] = []
        for part in parts:
            row, sector, count = part.courses.to_numpy().T
            passes[row, sector] += count
            np.add.at(halts, part.halts, 1)
            held.append(part.speeds)
            # Adding up only when the table has doubled keeps the work linear.
            if sum(map(len, held)) > max(2 * len(held[0]), _MOST_CELLS):
                held = [_total(pl.concat(held), "row", "type", "bin")]
        votes = pl.concat(held)

        usual = stations.speeds[station].astype(np.float32)
        everyone = _quantiles(votes, pl.col("row"))
        usual[everyone[0]] = everyone[1]
        typed = votes.filter(pl.col("type") != _UNKNOWN_TYPE)
        centre = find(cells, self.grid.of(stations.lon, stations.lat))[station]
        passes += np.roll(passes, 1, axis=1) + np.roll(passes, -1, axis=1)
        along = sector_of(stations.bearing[station])
        busy = passes[centre, along] + passes[centre, (along + SECTORS // 2) % SECTORS]
        return TrafficBaseline(
            np.array([self.grid.size]),
            cells,
            station,
            self.between,
            passes,
            np.where(centre >= 0, busy, 0),
            halts,
            usual,
            *_quantiles(typed, pl.col("row") * TYPES + pl.col("type")),
        )


def _reach(half_width: Floats) -> Floats:
    return np.minimum(_REACH * half_width, half_width + _FURTHEST_M)


def _cell_size(network: RouteNetwork) -> float:
    """A quarter of the width of the busy corridors, unless that makes too many cells."""
    stations = network.stations
    width = stations.left + stations.right
    typical = np.quantile(width, 0.5, weights=stations.flow + 1, method="inverted_cdf")
    widths = [np.mean(route.left + route.right) for route in network.routes]
    lengths = [route.length_m for route in network.routes]
    water = np.dot(widths, np.add(lengths, _REACH * np.array(widths)))
    return float(round(max(typical / 4, SMALLEST_CELL, np.sqrt(_REACH * water / _MOST_CELLS))))


def _beside_routes(network: RouteNetwork, grid: Cells) -> tuple[Ints, Ints, Mask]:
    """Every cell within reach of a route, its station, and whether it lies between lanes."""
    routes = np.arange(len(network.routes))
    batches = np.split(routes, routes[_ROUTES_AT_ONCE::_ROUTES_AT_ONCE])
    columns = zip(*map_on_threads(partial(_within_reach, network, grid), batches), strict=True)
    cells, station, rank, offset, alongside = map(np.concatenate, columns)
    order = np.argsort(cells, kind="stable")  # quick, as each route's cells are sorted
    cells, station, rank, offset = cells[order], station[order], rank[order], offset[order]
    first = np.flatnonzero(np.diff(cells, prepend=-1))
    sizes = np.diff(first, append=len(cells))
    best = np.flatnonzero(rank == np.repeat(np.minimum.reduceat(rank, first), sizes))
    best = best[np.searchsorted(best, first)]
    bearing, nearest = network.stations.bearing, np.repeat(best, sizes)
    facing = angle_between(bearing[station], bearing[station[nearest]]) > _OPPOSITE
    facing &= (offset * offset[nearest] > 0) & alongside[order]
    return cells[first], station[best], np.logical_or.reduceat(facing, first)


def _within_reach(
    network: RouteNetwork, grid: Cells, routes: Ints
) -> tuple[Ints, Ints, Floats, Floats, Mask]:
    """A row for each route and each cell within its reach.

    The columns are the cell, its station, a rank (the lowest route wins the cell), metres to
    starboard, and whether the cell is alongside the route and not past an end.
    """
    near = [_squares_along(network.routes[index], grid) for index in routes]
    cells = np.concatenate(near)
    place = network.locate(*grid.centre(cells), np.repeat(routes, [len(some) for some in near]))
    out = (np.abs(place.offset_m) + 2 * np.abs(place.beyond_m)) / place.width_m
    # In shared water, the busiest of the corridors that hold the cell speaks for it.
    rank = np.where(out <= 1, -network.stations.flow[place.station], out)
    kept = np.flatnonzero(out * place.width_m <= _reach(place.width_m))
    alongside = place.beyond_m[kept] == 0
    return cells[kept], place.station[kept], rank[kept], place.offset_m[kept], alongside


def _squares_along(route: Route, grid: Cells) -> Ints:
    """Sorted cells that cover the route's reach. Squares half their radius apart overlap enough."""
    reach = np.ceil(_reach(np.maximum(route.left, route.right)) / grid.size).astype(int)
    steps = np.cumsum(np.diff(route.geometry.along, prepend=0) / (reach * grid.size / 2))
    chosen = np.append(np.flatnonzero(np.diff(steps // 1, prepend=-1)), len(reach) - 1)
    squares = [
        grid.around(route.lon[alike], route.lat[alike], radius).ravel()
        for radius in np.unique(reach[chosen])
        for alike in [chosen[reach[chosen] == radius]]
    ]
    return distinct(np.concatenate(squares))


def _entries(legs: Legs, grid: Cells, cells: Ints) -> tuple[Ints, Ints]:
    """Each time that a moving ship entered one of the cells: the cell's row, and the leg."""
    lon, lat = legs.fixes.lon, legs.fixes.lat
    steps = np.ceil(legs.metres * (1.5 / grid.size)).astype(np.int64)
    leg = np.flatnonzero((legs.knots >= STILL) & (steps <= _MOST_STEPS))
    leg = leg[find(cells, grid.of(lon[leg], lat[leg])) >= 0]
    starts = np.repeat(offsets_of(steps[leg])[:-1], steps[leg])
    leg = np.repeat(leg, steps[leg])
    share = (np.arange(len(leg)) - starts) / steps[leg]
    east = wrapped(lon[leg + 1] - lon[leg])
    cell = grid.of(lon[leg] + share * east, lat[leg] + share * (lat[leg + 1] - lat[leg]))
    entered = (np.diff(cell, prepend=-1) != 0) | (np.diff(legs.track[leg], prepend=-1) != 0)
    rows = find(cells, cell[entered])
    return rows[rows >= 0], leg[entered][rows >= 0]


def _total(votes: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return votes.group_by(keys).agg(pl.col("votes").sum())


def _quantiles(votes: pl.DataFrame, key: pl.Expr) -> tuple[Ints, Floats]:
    """The sorted keys that have enough votes, and the quantiles of their speeds."""
    table = votes.select(key.alias("key"), "bin", "votes").sort("key", "bin")
    keys, bins, counts = table.to_numpy().T
    first = np.flatnonzero(np.diff(keys, prepend=-1))
    below = offsets_of(counts)
    totals = np.diff(below[first], append=below[-1])
    first, totals = first[totals >= _FEWEST_SPEEDS], totals[totals >= _FEWEST_SPEEDS]
    # The one slowest and the one fastest vote never count: they may be the odd ship's own.
    ranks = below[first, None] + np.clip(np.outer(totals, _QUANTILES), 2, totals[:, None] - 1)
    return keys[first], (_SPEED_STEP ** bins[np.searchsorted(below, ranks) - 1]).astype(np.float32)
