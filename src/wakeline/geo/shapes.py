"""Points, lines and polygons in degrees of WGS 84: a user's own, and those of our tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints

type Geometries = NDArray[np.object_]  # of Shapely's
POINT, LINE, POLYGON = 0, 1, 2  # dimensions
NAME_FIELDS = ("name", "portname", "mainportname", "title", "label")
DIGITS = 6  # of a degree: a tenth of a metre


@dataclass(frozen=True)
class Shapes:
    """A row for each feature. None is empty, and none mixes dimensions."""

    source: str  # what to call them in a message
    geometry: Geometries
    fields: pl.DataFrame  # as text, with their names in lower case and without punctuation

    @property
    def dimension(self) -> Ints:
        import shapely

        return np.asarray(shapely.get_dimensions(self.geometry), np.int64)

    def field(self, *names: str) -> pl.Series:
        """For each feature, the first of these fields that it has a value for."""
        present = [self.fields[name] for name in names if name in self.fields.columns]
        nothing = pl.repeat(None, len(self.geometry), dtype=pl.String, eager=True)
        return pl.select(pl.coalesce(*present, nothing)).to_series()

    def names(self, *fields: str) -> pl.Series:
        """Likewise, and failing those any field of names, its `id`, or its number from 1."""
        others = [field for field in self.fields.columns if "name" in field]
        numbers = pl.int_range(1, len(self.geometry) + 1, eager=True).cast(pl.String)
        return self.field(*fields, *others, "id").fill_null(numbers)


def points(lon: Floats, lat: Floats) -> Geometries:
    """None where a coordinate is unknown."""
    import shapely

    result = np.asarray(shapely.points(lon, lat), object)
    result[np.isnan(lon + lat)] = None
    return result


def lines(lon: Floats, lat: Floats, offsets: Ints) -> Geometries:
    """Line `i` is the points `offsets[i]:offsets[i + 1]`, cut where it crosses the antimeridian."""
    import shapely

    line = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    twice = 1 + (np.diff(offsets) == 1)[line]  # a line needs two points
    corners = np.column_stack([lon, lat]).round(DIGITS).repeat(twice, axis=0)
    line = line.repeat(twice)
    result = shapely.linestrings(corners, indices=line) if len(line) else np.empty(0, object)
    for index in np.unique(line[1:][(np.abs(np.diff(corners[:, 0])) > 180) & (np.diff(line) == 0)]):
        result[index] = shapely.MultiLineString(_cut(shapely.get_coordinates(result[index])))
    return np.asarray(result)


def as_column(geometry: Geometries) -> pl.Series:
    """The `geometry` column of a table: WKB."""
    import shapely

    return pl.Series("geometry", shapely.to_wkb(geometry).tolist(), pl.Binary)


def within_the_world(shape: Any) -> Any:
    """A polygon whose longitudes run past 180, as its pieces on either side."""
    import shapely
    from shapely.affinity import translate

    world = shapely.box(-180, -90, 180, 90)
    return shapely.union_all([translate(shape, lap) & world for lap in (-360, 0, 360)])


def _cut(line: Floats) -> list[list[list[float]]]:
    parts = [line[:1].tolist()]
    for lon, lat in line[1:].tolist():
        last_lon, last_lat = parts[-1][-1]
        if abs(lon - last_lon) > 180:
            edge = 180.0 if last_lon > 0 else -180.0
            share = (edge - last_lon) / ((lon + 2 * edge - last_lon) or 1)
            crossing = round(last_lat + share * (lat - last_lat), DIGITS)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([lon, lat])
    return parts
