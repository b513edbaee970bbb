"""A user's own shapes: GeoJSON, GeoParquet, GeoPackage, or a table of coordinates or WKT."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely

from wakeline.ais.files import File
from wakeline.ais.formats import GEOPACKAGE, tables_in
from wakeline.ais.formats.columnar import stored_table, to_wgs84
from wakeline.ais.formats.frames import frame_table, naming_damage
from wakeline.ais.formats.geopackage import layers
from wakeline.ais.schema.columns import find_columns, plain
from wakeline.ais.schema.numbers import as_numbers, as_text, geometries, point_coordinates
from wakeline.ais.side_files import files_at, whole_frames
from wakeline.ais.table import Table
from wakeline.errors import WakelineError
from wakeline.geo.shapes import Geometries, Shapes, points

# A path, a GeoPandas or other frame, a Shapely geometry, or GeoJSON as a mapping.
type ShapeSource = Any


class _Layer(NamedTuple):
    geometry: Geometries
    fields: pl.DataFrame
    crs: object = None  # None is WGS 84


def read_shapes(source: ShapeSource) -> Shapes:
    """Features without a geometry are left out."""
    if isinstance(source, Shapes):
        return source
    name = str(source) if isinstance(source, str | os.PathLike) else "The geometry given"
    found = [_in_degrees(name, layer) for layer in _layers(name, source)]
    if not found or not (geometry := np.concatenate([each.geometry for each in found])).size:
        raise WakelineError(f"{name} holds no point, line or polygon; draw some in a GIS.")
    fields = pl.concat([each.fields for each in found], how="diagonal")
    return Shapes(name, geometry, fields)


def _layers(name: str, source: ShapeSource) -> Iterator[_Layer]:
    if isinstance(source, str | os.PathLike):
        for file in files_at(source):
            yield from _in_file(file)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc"):
        frame = source if hasattr(source, "columns") else source.to_frame("geometry")
        yield _in_table(frame_table(frame))
    elif isinstance(content := getattr(source, "__geo_interface__", source), Mapping):
        yield _in_geojson(name, content)
    else:
        raise WakelineError(
            "Give shapes as a file, a frame, a Shapely geometry or GeoJSON, not as "
            f"{type(source).__name__}."
        )


def _in_file(file: File) -> Iterator[_Layer]:
    magic = file.magic()
    if file.path and (re.match(GEOPACKAGE, magic) or file.path.suffix.lower() == ".shp"):
        drawn = (each for each in layers(file.name, file.path) if each[1]["columns"])
        yield from (_in_table(*layer) for layer in drawn)
    elif file.path and magic.startswith(b"PAR1"):
        yield _in_table(*stored_table(file.name, file.path))
    elif file.head().lstrip().startswith(b"{"):
        with file.open() as text, naming_damage(file.name):
            content = json.load(text)
        yield _in_geojson(file.name, content)
    else:
        yield from map(_in_table, tables_in(file, {}))


def _in_geojson(name: str, content: Mapping[str, Any]) -> _Layer:
    try:
        features = content["features"] if content["type"] == "FeatureCollection" else [content]
        drawn = (feature.get("geometry", feature) for feature in features)
        geometry = shapely.from_geojson([each and json.dumps(each) for each in drawn])
        rows = [{"id": each.get("id"), **(each.get("properties") or {})} for each in features]
        crs = content["crs"]["properties"]["name"] if content.get("crs") else None
    except (AttributeError, LookupError, TypeError, shapely.errors.GEOSException) as error:
        raise WakelineError(f"{name} is not GeoJSON that can be read ({error}).") from error
    texts = [{key: None if v is None else str(v) for key, v in row.items()} for row in rows]
    schema = {key: pl.String for row in rows for key in row}
    return _Layer(np.asarray(geometry, object), pl.DataFrame(texts, schema), crs)


def _in_table(table: Table, geo: Mapping[str, Any] | None = None) -> _Layer:
    primary = geo.get("primary_column") if geo else None
    crs = geo.get("columns", {}).get(primary, {}).get("crs") if geo else None
    found = {role: names[0] for role, names in find_columns(table.header, {}).items()}
    frames = list(whole_frames(table, table.header))
    if not frames:
        return _Layer(np.empty(0, object), pl.DataFrame())
    frame = pl.concat(frames, how="vertical_relaxed")
    if (column := primary or found.get("geometry")) in frame.columns:
        stored = frame.drop_in_place(column)
        if isinstance(stored.dtype, pl.Struct):
            geometry = points(*point_coordinates(stored))
        elif stored.dtype.is_nested():
            raise WakelineError(f"{table.name} holds GeoArrow lines or polygons; save them as WKB.")
        else:
            geometry = geometries(stored)
        unread = shapely.is_missing(geometry) & stored.is_not_null().to_numpy()
    elif {"lon", "lat"} <= found.keys():
        lon, lat = (frame[found[axis]] for axis in ("lon", "lat"))
        geometry = points(as_numbers(lon).to_numpy(), as_numbers(lat).to_numpy())
        unread = shapely.is_missing(geometry) & (lon.is_not_null() | lat.is_not_null()).to_numpy()
    else:
        raise WakelineError(
            f"{table.name} has no shapes; give GeoJSON, GeoParquet, a GeoPackage, or a table with "
            "the columns lon and lat, or geometry as WKT."
        )
    if unread.any():
        raise WakelineError(
            f"Row {unread.argmax() + 1} of {table.name} has a position or geometry that cannot be "
            "read; give degrees, WKT or WKB."
        )
    return _Layer(geometry, frame, crs)


def _in_degrees(name: str, layer: _Layer) -> _Layer:
    """In the form of `Shapes`."""
    geometry, row = shapely.force_2d(layer.geometry), np.arange(len(layer.geometry))
    while (mixed := shapely.get_type_id(geometry) == shapely.GeometryType.GEOMETRYCOLLECTION).any():
        parts, of = shapely.get_parts(geometry[mixed], return_index=True)
        geometry, row = np.append(geometry[~mixed], parts), np.append(row[~mixed], row[mixed][of])
    kept = np.flatnonzero(shapely.get_num_coordinates(geometry))
    kept = kept[np.argsort(row[kept], kind="stable")]
    geometry, row = geometry[kept], row[kept]
    if transformer := to_wgs84(name, layer.crs):
        geometry = shapely.transform(geometry, transformer.transform, interleaved=False)
    if not (np.abs(shapely.get_coordinates(geometry)) <= (360, 90)).all():
        raise WakelineError(
            f"{name} is not in degrees of longitude, then latitude; save it as WGS 84 (EPSG:4326)."
        )
    texts: dict[str, pl.Series] = {}
    for column in layer.fields:
        text = as_text(column).str.strip_chars().replace("", None)
        texts[plain(column.name)] = texts.get(plain(column.name), text).fill_null(text)
    fields = pl.DataFrame({**texts, "": np.arange(len(layer.geometry))})  # never without a column
    return _Layer(geometry, fields[row])
