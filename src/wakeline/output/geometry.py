"""Tables with their geometry, as GeoJSON and GeoPackage, and what makes Parquet GeoParquet.

A table's geometry is its `geometry` column of WKB, or else the points at its `lon` and `lat`.
"""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl
import polars.selectors as cs

from wakeline.errors import require
from wakeline.geo.shapes import as_column, points

ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
_ROWS_AT_ONCE = 50_000


def has_geometry(frame: pl.DataFrame) -> bool:
    return "geometry" in frame.columns or {"lon", "lat"} <= set(frame.columns)


def for_parquet(frame: pl.DataFrame) -> pl.DataFrame:
    """Positions come in millions, so they get GeoParquet's own points, which cost far less."""
    if "geometry" not in frame.columns and {"lon", "lat", "sog", "cog"} <= set(frame.columns):
        return frame.with_columns(geometry=pl.struct(x="lon", y="lat"))
    return _with_wkb(frame)


def geoparquet_metadata(schema: pl.Schema) -> dict[str, str]:
    """With no coordinate system named, it is WGS 84 with longitude first."""
    if "geometry" not in schema:
        return {}
    column = {"encoding": "WKB", "geometry_types": []}
    if schema["geometry"] != pl.Binary:
        column = {"encoding": "point", "geometry_types": ["Point"]}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    return {"geo": json.dumps(geo)}


def geojson_features(frame: pl.DataFrame) -> pl.Series:
    """Each row as text."""
    feature = pl.concat_str(
        pl.lit('{"type":"Feature","geometry":'),
        _as_geojson(frame).fill_null("null"),
        pl.lit(',"properties":'),
        pl.struct(pl.exclude("geometry")).struct.json_encode(),
        pl.lit("}"),
    )
    return frame.with_columns(cs.datetime().dt.strftime(ISO_TIME)).select(feature).to_series()


def write_geojson(frames: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        comma = "\n"
        for frame in chain.from_iterable(frame.iter_slices(_ROWS_AT_ONCE) for frame in frames):
            file.write(comma + geojson_features(frame).str.join(",\n").item())
            comma = ",\n"
        file.write("\n]}\n")


def write_geopackage(frames: Iterator[pl.DataFrame], path: Path, layer: str) -> None:
    pyogrio = require("pyogrio", extra="gis")
    path.unlink(missing_ok=True)  # GDAL would add to the draft that a killed run left
    for number, frame in enumerate(frames):
        kind = "Unknown" if "geometry" in frame.columns else "Point"  # lines may come in parts
        place = {"geometry_name": "geometry", "geometry_type": kind, "crs": "EPSG:4326"}
        options = {"append": number > 0, **(place if has_geometry(frame) else {})}
        try:
            pyogrio.write_arrow(_for_gdal(_with_wkb(frame)), path, layer, "GPKG", **options)
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)) from error


def _for_gdal(frame: pl.DataFrame) -> object:
    """It does not know the views in which Polars keeps text and bytes."""
    from arro3.core import Array, DataType, Table

    frame = frame.with_columns((cs.categorical() | cs.enum() | cs.by_dtype(pl.Null)).cast(str))
    plain: dict[object, DataType] = {pl.String: DataType.string(), pl.Binary: DataType.binary()}
    columns = [Array.from_arrow(column.rechunk()) for column in frame]
    columns = [
        column.cast(plain[dtype]) if dtype in plain else column
        for column, dtype in zip(columns, frame.dtypes, strict=True)
    ]
    return Table.from_arrays(columns, names=frame.columns)


def _with_wkb(frame: pl.DataFrame) -> pl.DataFrame:
    if "geometry" in frame.columns or not has_geometry(frame):
        return frame
    lon, lat = (frame[axis].cast(pl.Float64).to_numpy() for axis in ("lon", "lat"))
    return frame.with_columns(as_column(points(lon, lat)))


def _as_geojson(frame: pl.DataFrame) -> pl.Expr:
    if "geometry" in frame.columns:
        import shapely

        texts = shapely.to_geojson(shapely.from_wkb(frame["geometry"].to_numpy()))
        return pl.lit(pl.Series(texts.tolist(), dtype=pl.String))
    if not has_geometry(frame):
        return pl.lit(None, pl.String)
    point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list("lon", "lat"))
    return pl.when(pl.col("lon").is_not_null()).then(point.struct.json_encode())
