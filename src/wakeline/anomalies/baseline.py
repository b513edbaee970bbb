"""What ships usually do in and beside the routes: learned with the map, used to find anomalies.

The traffic is unlabelled and holds oddities of its own, so everything is a count or a quantile.
A vessel's votes in a cell are the root of its passes, so that one ferry cannot outvote the rest.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.ship_types import CLASSES
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import angle_between, wrapped
from wakeline.geo.cells import Cells, distinct, find
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.arrays import offsets_of
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.legs import STILL, Legs, Spells
from wakeline.tracks.traffic import Traffic
from wakeline.vessels.labels import Labels

_SECTORS = 12
_REACH = 6.0  # half-widths from a centre line; further out, the water is not judged
_SMALLEST_CELL, _MOST_CELLS = 100.0, 500_000
_MOST_STEPS = 40  # cells crossed in one leg; the ship may have been anywhere on a longer one
_SPEED_STEP = 1.04  # from one bin to the next
_QUANTILES = (0.05, 0.5, 0.95)
_FEWEST_SPEEDS = 12  # votes
_UNKNOWN_TYPE = len(CLASSES)
_TYPES = len(CLASSES) + 1


@dataclass(frozen=True)
class TrafficBaseline:
    """A sparse grid. All but the last two arrays have a row for each of the sorted `cells`."""

    cell_size: Floats  # one number, in metres
    cells: Ints
    station: Ints  # of the nearest corridor, as a row of the map's `stations`
    between: Mask  # flanked by routes that run opposite ways
    passes: NDArray[
        np.int32
    ]  # (cells, sectors): votes for the courses within 45 degrees of each sector
    busy: Ints  # votes along the centre line at that station, either way
    halts: Ints  # stops and turnarounds in and around the cell
    speeds: Floats  # (cells, 3): low, usual and high knots
    typed_cells: Ints  # cell row * types + type, where a type has speeds of its own
    typed_speeds: Floats

    def rows(self, lon: Floats, lat: Floats) -> Ints:
        """The row of each point's cell, or -1 far from every route."""
        return find(self.cells, Cells(self.cell_size.item()).of(lon, lat))

    def passes_towards(self, rows: Ints, course: Floats) -> Ints:
        return self.passes[rows, _sector(course)].astype(np.int64)

    def passes_around(self, rows: Ints, course: Floats) -> Ints:
        """The same, summed over each cell and the eight around it."""
        grid = Cells(self.cell_size.item())
        around = find(self.cells, grid.around(*grid.centre(self.cells[rows])))
        return (self.passes[around, _sector(course)[:, None]] * (around >= 0)).sum(axis=1)

    def speeds_for(self, rows: Ints, types: Ints) -> tuple[Floats, Mask]:
        """Low, usual and high knots, and whether they are the type's own or all traffic's."""
        speeds = self.speeds.take(rows, axis=0)
        typed = find(self.typed_cells, rows * _TYPES + types)
        own = typed >= 0
        speeds[own] = self.typed_speeds[typed[own]]
        return speeds, own


def learn_baseline(traffic: Traffic, route_map: RouteNetwork) -> TrafficBaseline | None:
    """Memory depends on the routes alone."""
    if not route_map.routes:
        return None
    stations = route_map.stations
    grid = Cells(_cell_size(route_map))
    beside = _beside_routes(route_map, grid)
    cells, station = beside["cell"].to_numpy(), beside["station"].to_numpy()

    passes, halts = np.zeros((len(cells), _SECTORS), np.int32), np.zeros(len(cells), np.int64)
    votes = pl.DataFrame(schema=dict.fromkeys(("row", "type", "bin", "votes"), pl.Int64))
    for courses, speeds, halted in traffic.map(partial(_observe, grid, cells)):
        row, sector, count = courses.to_numpy().T
        passes[row, sector] += count
        votes = _total(pl.concat([votes, speeds]), "row", "type", "bin")
        np.add.at(halts, halted, 1)

    usual = stations.speeds[station].astype(np.float32)
    everyone = _quantiles(votes, pl.col("row"))
    usual[everyone[0]] = everyone[1]
    typed = votes.filter(pl.col("type") != _UNKNOWN_TYPE)
    centre = find(cells, grid.of(stations.lon, stations.lat))[station]
    passes += np.roll(passes, 1, axis=1) + np.roll(passes, -1, axis=1)
    along = _sector(stations.bearing[station])
    busy = passes[centre, along] + passes[centre, (along + _SECTORS // 2) % _SECTORS]
    return TrafficBaseline(
        np.array([grid.size]),
        cells,
        station,
        beside["between"].to_numpy(),
        passes,
        np.where(centre >= 0, busy, 0),
        halts,
        usual,
        *_quantiles(typed, pl.col("row") * _TYPES + pl.col("type")),
    )


def _sector(course: Floats) -> Ints:
    return (course * (_SECTORS / 360)).astype(np.int64) % _SECTORS


def _cell_size(route_map: RouteNetwork) -> float:
    """A quarter of the width of the busy corridors, unless that makes too many cells."""
    stations = route_map.stations
    width = stations.left + stations.right
    typical = np.quantile(width, 0.5, weights=stations.flow + 1, method="inverted_cdf")
    widths = [np.mean(route.left + route.right) for route in route_map.routes]
    lengths = [route.length_m for route in route_map.routes]
    water = np.dot(widths, np.add(lengths, _REACH * np.array(widths)))
    return float(round(max(typical / 4, _SMALLEST_CELL, np.sqrt(_REACH * water / _MOST_CELLS))))


def _beside_routes(route_map: RouteNetwork, grid: Cells) -> pl.DataFrame:
    """Every cell within reach of a route: `cell`, `station` and `between`."""
    near = []
    for route in route_map.routes:
        reach = np.ceil(_REACH * np.maximum(route.left, route.right) / grid.size).astype(int)
        # Squares half their radius apart overlap enough.
        steps = np.cumsum(np.diff(route.geometry.along, prepend=0) / (reach * grid.size / 2))
        chosen = np.append(np.flatnonzero(np.diff(steps // 1, prepend=-1)), len(reach) - 1)
        squares = [
            grid.around(route.lon[alike], route.lat[alike], radius).ravel()
            for radius in np.unique(reach[chosen])
            for alike in [chosen[reach[chosen] == radius]]
        ]
        near.append(distinct(np.concatenate(squares)))
    cells = np.concatenate(near)
    routes = np.repeat(np.arange(len(near)), [len(some) for some in near])
    place = route_map.locate(*grid.centre(cells), routes)
    out = (np.abs(place.offset_m) + 2 * np.abs(place.beyond_m)) / place.width_m
    order = np.flatnonzero(out <= _REACH)
    # In shared water, the busiest of the corridors that hold the cell speaks for it.
    rank = np.where(out <= 1, -route_map.stations.flow[place.station], out)
    order = order[np.lexsort((rank[order], cells[order]))]
    first = np.flatnonzero(np.diff(cells[order], prepend=-1))
    nearest = np.repeat(order[first], np.diff(first, append=len(order)))
    facing = angle_between(place.bearing[order], place.bearing[nearest]) > 150
    facing &= (place.offset_m[order] * place.offset_m[nearest] > 0) & (place.beyond_m[order] == 0)
    return pl.DataFrame(
        {
            "cell": cells[order[first]],
            "station": place.station[order[first]],
            "between": np.logical_or.reduceat(facing, first),
        }
    )


def _observe(grid: Cells, cells: Ints, fleet: Fleet) -> tuple[pl.DataFrame, pl.DataFrame, Ints]:
    """One part's votes by course, its votes by speed, and the rows in which its ships halted."""
    legs = Legs.of(fleet.tracks)
    lon, lat = legs.fixes.lon, legs.fixes.lat
    rows, leg = _entries(legs, grid, cells)
    vessel = legs.fixes.vessel[legs.track[leg]]
    entries = pl.DataFrame(
        {
            "row": rows,
            "vessel": vessel,
            "type": Labels().numbered(fleet.vessels, CLASSES)[vessel] % _TYPES,
            "sector": _sector(legs.course[leg]),
            "bin": np.rint(np.log(legs.knots[leg]) / np.log(_SPEED_STEP)).astype(np.int64),
        }
    )
    votes = pl.len().sqrt().round().cast(pl.Int64).alias("votes")
    courses = entries.group_by("row", "vessel", "sector").agg(votes)
    speeds = entries.group_by("row", "vessel", "type").agg(
        pl.col("bin").median().cast(pl.Int64), votes
    )
    stops = Spells.of(legs, np.flatnonzero(legs.knots < STILL), bridge=600).first
    halts = np.concatenate([stops, legs.turning_points])
    halted = find(cells, grid.around(lon[halts], lat[halts]).ravel())
    return (
        _total(courses, "row", "sector"),
        _total(speeds, "row", "type", "bin"),
        halted[halted >= 0],
    )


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
