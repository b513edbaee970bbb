"""A part of the sea: a box, or polygons."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Mask
from wakeline.errors import WakelineError
from wakeline.geo.shapes import Shapes


@dataclass(frozen=True)
class Area:
    """Points inside the box and, if there is an `outline` (GeoJSON geometry), inside that too.

    A box whose `west` exceeds its `east` lies across the antimeridian.
    """

    west: float
    south: float
    east: float
    north: float
    outline: str | None = None

    @classmethod
    def from_bbox(cls, bbox: str | Sequence[float]) -> Self:
        """From `"W,S,E,N"` or four numbers."""
        try:
            west, south, east, north = map(
                float, bbox.split(",") if isinstance(bbox, str) else bbox
            )
            valid = -90 <= south < north <= 90 and abs(west) <= 360 and abs(east) <= 360
        except TypeError, ValueError:
            valid = False
        if not valid or west == east:
            raise WakelineError(
                f"The box {bbox} is not west,south,east,north in degrees with south below north; "
                "write it like --bbox=-74.3,40.4,-73.6,40.9."
            )
        return cls._spanning(west, south, east, north)

    @classmethod
    def from_shapes(cls, shapes: Shapes) -> Self:
        """The union of the polygons among them."""
        import shapely

        parts = shapely.make_valid(shapely.get_parts(shapes.geometry))
        polygons = parts[shapely.area(parts) > 0]
        if not len(polygons):
            raise WakelineError(f"{shapes.source} holds no polygon; draw the area as one.")
        outline = shapely.union_all(polygons)
        west, south, east, north = outline.bounds
        return cls._spanning(west, south, east, north, shapely.to_geojson(outline))

    @classmethod
    def _spanning(
        cls, west: float, south: float, east: float, north: float, outline: str | None = None
    ) -> Self:
        if east - west >= 360:
            return cls(-180.0, south, 180.0, north, outline)
        west, east = (x - 360 * np.sign(x) if abs(x) > 180 else x for x in (west, east))
        return cls(float(west), south, float(east), north, outline)

    def contains(self, lon: Floats, lat: Floats) -> Mask:
        """Which points are inside or on the edge. Unknown positions are outside."""
        join = np.logical_and if self.west <= self.east else np.logical_or
        inside: Mask = join(lon >= self.west, lon <= self.east)
        inside &= (lat >= self.south) & (lat <= self.north)
        if self.outline is not None:
            import shapely

            outline = shapely.from_geojson(self.outline)
            shapely.prepare(outline)
            x, y = lon[inside], lat[inside]
            # A polygon across the antimeridian may be drawn with longitudes beyond 180.
            laps = (0, 360, -360) if self.west > self.east else (0,)
            inside[inside] = np.any(
                [shapely.intersects_xy(outline, x + n, y) for n in laps], axis=0
            )
        return inside

    def to_json(self) -> dict[str, Any]:
        outline = None if self.outline is None else json.loads(self.outline)
        return {"bbox": [self.west, self.south, self.east, self.north], "outline": outline}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        west, south, east, north = saved["bbox"]
        outline = None if saved["outline"] is None else json.dumps(saved["outline"])
        return cls(west, south, east, north, outline)
