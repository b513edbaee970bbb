"""Traffic counted at lines, in polygons or on a grid, in one pass."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self, Unpack

import numpy as np
import polars as pl
import shapely

from wakeline.ais.shape_file import ShapeSource, read_shapes
from wakeline.errors import WakelineError
from wakeline.geo.cells import SMALLEST_CELL_M, Cells
from wakeline.geo.shapes import DIGITS, LINE, NAME_FIELDS, POINT, POLYGON, Shapes, as_column
from wakeline.ports.crossings import Gates
from wakeline.ports.ship_hours import time_in_cells
from wakeline.ports.totals import group_keys, parse_by, shortest_period, visits_by_period
from wakeline.ports.visits import Zones
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, Traffic, opened

log = logging.getLogger("wakeline")

_LARGEST_CELL_M = 1_000_000.0
_COORDINATES = re.compile(r"[-+\d.\s]+(,[-+\d.\s]+)+")


def count_traffic(
    source: Source,
    at: ShapeSource | None = None,
    *,
    grid: float | None = None,
    by: str | Iterable[str] | None = None,
    geometry: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Each crossing of a line and visit to a polygon `at`, or the ship-hours in each cell.

    `grid` is the cells' size in metres. `by` totals by any of `type`, `direction`, `hour`, `day`
    and `vessel`, or by `shape` alone. With `geometry`, totals have their shape or cell as WKB.
    """
    counting, words = counting_of(at, grid, by)
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        return counting.table(traffic, words, geometry)


def counting_of(
    at: ShapeSource | None, grid: float | None, by: str | Iterable[str] | None
) -> tuple[_AtShapes | _OnGrid, list[str]]:
    """Refuses what cannot be counted, before any position is read."""
    if (at is None) == (grid is None):
        raise WakelineError("Give either --at, with lines or polygons, or --grid, in metres.")
    counting, words = _AtShapes.of(_shapes(at)) if grid is None else _OnGrid.of(grid), parse_by(by)
    if "direction" in words and not (isinstance(counting, _AtShapes) and counting.gates):
        raise WakelineError("Only the crossings of a line have a direction; leave it out of --by.")
    return counting, words


def _shapes(at: ShapeSource) -> Shapes:
    if not (isinstance(at, str | os.PathLike) and _COORDINATES.fullmatch(text := str(at))):
        return read_shapes(at)
    try:
        line = shapely.LineString(np.array(text.split(","), float).reshape(-1, 2))
    except (ValueError, shapely.errors.GEOSException) as error:
        raise WakelineError(
            f"Write a line as --at=LON,LAT,LON,LAT in degrees, not {text}; or name a file."
        ) from error
    if (np.abs(shapely.get_coordinates(line)) > (360, 90)).any():
        raise WakelineError(f"In --at={text}, give each point's longitude, then latitude.")
    return read_shapes(line)


@dataclass(frozen=True)
class _AtShapes:
    shapes: Shapes
    gates: Gates | None
    zones: Zones | None

    @classmethod
    def of(cls, shapes: Shapes) -> Self:
        dimension, geometry = shapes.dimension, shapes.geometry
        size = np.where(dimension == POLYGON, shapely.convex_hull(geometry), geometry)
        size = np.where(dimension == POLYGON, shapely.area(size), shapely.length(size))
        if (dimension == POINT).any() or not size.all():
            name = shapes.names(*NAME_FIELDS, "shape")[int(size.argmin())]
            raise WakelineError(
                f"{shapes.source}: shape {name} has no length or area; count at lines and polygons."
            )
        lines, polygons = (geometry[dimension == kind] for kind in (LINE, POLYGON))
        gates = Gates.of(lines) if len(lines) else None
        return cls(shapes, gates, Zones.of(polygons) if len(polygons) else None)

    def table(self, traffic: Traffic, by: list[str], geometry: bool) -> pl.DataFrame:
        parts, unknown = zip(*traffic.map(self._passages), strict=True)
        if sum(unknown):
            log.info(
                f"Crossings left out, as they lie in long gaps in reception: {sum(unknown):,}."
            )
        rows = pl.concat(parts).sort("shape", "time", "mmsi", maintain_order=True)
        if by:
            rows = self._totals(rows, by)
        elif self.zones:
            rows = rows.with_columns(time=pl.when(pl.col("start").is_null()).then("time"))
            rows = rows if self.gates else rows.drop("time")
        shape = rows["shape"]
        rows = rows.with_columns(shape=self.shapes.names(*NAME_FIELDS, "shape").gather(shape))
        drawn = [as_column(self.shapes.geometry).gather(shape)] if by and geometry else []
        return rows.with_columns(drawn)

    def _passages(self, fleet: Fleet) -> tuple[pl.DataFrame, int]:
        """A visit's `time` is its start."""
        tables, unknown = {}, 0
        if self.gates:
            tables[LINE], unknown = self.gates.crossings(fleet)
        if self.zones:
            tables[POLYGON] = self.zones.visits(fleet).with_columns(time="start")
        numbered = (
            table.with_columns(shape=np.flatnonzero(self.shapes.dimension == kind)[table["shape"]])
            for kind, table in tables.items()
        )
        rows = pl.concat(numbered, how="diagonal")
        return rows.select(pl.exclude("lon", "lat"), "lon", "lat"), unknown

    def _totals(self, rows: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        keys, hours = group_keys(by), pl.col("hours")
        rows = rows.with_columns(count=pl.lit(1, pl.Int64))
        if self.zones and (period := shortest_period(by)):
            rows = visits_by_period(rows, period)
        totals = rows.group_by("shape", *keys.values()).agg(
            pl.sum("count"),
            pl.n_unique("mmsi").cast(pl.Int64).alias("vessels"),
            *[pl.when(hours.count() > 0).then(hours.sum().round(3))] * bool(self.zones),
        )
        if not keys:  # a shape that no ship passed is listed too
            every = pl.DataFrame({"shape": np.arange(len(self.shapes.geometry))})
            totals = every.join(totals, "shape", "left")
            totals = totals.with_columns(pl.col("count", "vessels").fill_null(0))
        return totals.sort("shape", *keys, nulls_last=True)


@dataclass(frozen=True)
class _OnGrid:
    grid: Cells

    @classmethod
    def of(cls, metres: float) -> Self:
        if not SMALLEST_CELL_M <= metres <= _LARGEST_CELL_M:
            raise WakelineError(
                f"--grid is a cell's size in metres, from {SMALLEST_CELL_M:.0f} to "
                f"{_LARGEST_CELL_M:,.0f}, not {metres:g}."
            )
        return cls(Cells(float(metres)))

    def table(self, traffic: Traffic, by: list[str], geometry: bool) -> pl.DataFrame:
        keys, held = ["cell", *group_keys(by)], list[pl.DataFrame]()
        for part in traffic.map(partial(self._totals, by)):
            held.append(part)
            # Adding up only when the table has doubled keeps the work linear.
            if sum(map(len, held)) > 2 * max(len(held[0]), 1_000_000):
                held = [pl.concat(held).group_by(keys).sum()]
        cells = pl.concat(held).group_by(keys).sum().sort(keys, nulls_last=True)
        cell = cells["cell"].to_numpy()
        lon, lat = (axis.round(DIGITS) for axis in self.grid.centre(cell))
        cells = cells.with_columns(lon=lon, lat=lat, hours=pl.col("milliseconds") / 3_600_000)
        cells = cells.select("cell", "lon", "lat", *keys[1:], pl.col("hours").round(6), "vessels")
        if not geometry:
            return cells
        return cells.with_columns(as_column(shapely.box(*self.grid.bounds(cell).round(DIGITS))))

    def _totals(self, by: list[str], fleet: Fleet) -> pl.DataFrame:
        """A part holds whole vessels, so its counts of them add up too."""
        keys, spent = group_keys(by), pl.sum("milliseconds")
        times = [key for name, key in keys.items() if name in ("hour", "day")]
        rows = time_in_cells(self.grid, bool(times), fleet)
        totals = pl.concat(each.group_by("cell", "vessel", *times).agg(spent) for each in rows)
        totals = totals.with_columns(fleet.ships(totals["vessel"].to_numpy()))
        vessels = pl.n_unique("vessel").cast(pl.Int64)
        return (
            totals.filter(pl.col("milliseconds") > 0)
            .group_by("cell", *keys)
            .agg(spent, vessels=vessels)
        )
