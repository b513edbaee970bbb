"""The ports, terminals or anchorages that a user gives as points or polygons."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints, Mask
from wakeline.errors import WakelineError
from wakeline.geo.shapes import LINE, NAME_FIELDS, POINT, POLYGON, Geometries, Shapes
from wakeline.geo.sphere import METRES_PER_DEGREE, distances
from wakeline.geo.towns import OUTSKIRTS_M

_CODE_FIELDS = ("portcode", "code", "locode", "unlocode", "unloc")
BERTH_REACH_M = 15_000.0  # from a port's point; ships that are not at a berth may lie further out
_LAPS = np.array([0, 360, -360])  # for shapes across the antimeridian


@dataclass(frozen=True)
class OwnPorts:
    names: pl.DataFrame  # `name` and `port_code`, with a last row of nulls for "none of them"
    geometry: Geometries
    dimension: Ints

    @classmethod
    def of(cls, shapes: Shapes) -> Self:
        if "mmsi" in shapes.fields.columns:
            raise WakelineError(
                f"{shapes.source} is a table of ships; give --ports a file of ports."
            )
        if (shapes.dimension == LINE).any():
            raise WakelineError(f"{shapes.source} holds a line; give ports as points or polygons.")
        name, code = shapes.names("port", *NAME_FIELDS, *_CODE_FIELDS), shapes.field(*_CODE_FIELDS)
        names = pl.DataFrame({"name": name, "port_code": code})
        return cls(pl.concat([names, names.clear(1)]), shapes.geometry, shapes.dimension)

    def at(self, lon: Floats, lat: Floats, berthed: Mask) -> pl.DataFrame:
        """For each stop, the smallest polygon that holds it, or else the nearest point in reach."""
        port = np.full(len(lon), -1)
        for stop, row, rank in (self._near(lon, lat, berthed), self._inside(lon, lat)):
            order = np.lexsort((row, rank, stop))
            stops, first = np.unique(stop[order], return_index=True)
            port[stops] = row[order[first]]
        return self.names[port]

    def _inside(self, lon: Floats, lat: Floats) -> tuple[Ints, Ints, Floats]:
        import shapely

        (rows,) = (self.dimension == POLYGON).nonzero()
        polygons = shapely.make_valid(self.geometry[rows])
        tree = shapely.STRtree(shapely.points((lon + _LAPS[:, None]).ravel(), np.tile(lat, 3)))
        polygon, stop = tree.query(polygons, "intersects")
        return stop % max(len(lon), 1), rows[polygon], shapely.area(polygons)[polygon]

    def _near(self, lon: Floats, lat: Floats, berthed: Mask) -> tuple[Ints, Ints, Floats]:
        import shapely

        (rows,) = (self.dimension == POINT).nonzero()
        points, of = shapely.get_coordinates(self.geometry[rows], return_index=True)
        (x, y), high = points.T, OUTSKIRTS_M / METRES_PER_DEGREE
        wide, laps = high / np.cos(np.radians(y)), x + _LAPS[:, None]
        boxes = shapely.box(laps - wide, y - high, laps + wide, y + high).ravel()
        point, stop = shapely.STRtree(shapely.points(lon, lat)).query(boxes)
        point %= max(len(x), 1)
        metres = distances(lon[stop], lat[stop], x[point], y[point])
        near = metres <= np.where(berthed[stop], BERTH_REACH_M, OUTSKIRTS_M)
        return stop[near], rows[of[point[near]]], metres[near]
