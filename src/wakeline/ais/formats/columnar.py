"""Parquet, GeoParquet and Feather files."""

import base64
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.ais.formats.cleaned import Cleaned, scan
from wakeline.ais.formats.frames import flattened, lazy_table, naming_damage
from wakeline.ais.schema.numbers import point_coordinates
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.errors import WakelineError

_OFFSET_ZONE = re.compile(rb"[+-]\d\d:(?!00)\d\d\0")  # such as +05:30
_ROWS = 250_000


def feather_table(name: str, path: Path) -> Table:
    return lazy_table(name, pl.scan_ipc(path.absolute(), glob=False, hive_partitioning=False))


def parquet_table(name: str, path: Path) -> Table:
    return located(*stored_table(name, path))


def stored_table(name: str, path: Path) -> tuple[Table, dict[str, Any]]:
    """As it lies in the file, and its GeoParquet metadata."""
    with naming_damage(name):
        try:
            metadata = pl.read_parquet_metadata(path.absolute())
            by_polars = not _OFFSET_ZONE.search(base64.b64decode(metadata.get("ARROW:schema", "")))
        except pl.exceptions.ComputeError:  # Parquet's own geometry type, or damage
            by_polars = False
        if by_polars:
            cleaned = Cleaned.of(name, path, metadata)
            table = cleaned.table(name, path) if cleaned else lazy_table(name, scan(path))
        else:
            table, metadata = _arrow_table(name, path)
        return table, json.loads(metadata.get("geo", "{}"))


def _arrow_table(name: str, path: Path) -> tuple[Table, dict[str, str]]:
    """Through Arrow's own reader, which knows the types that Polars refuses."""
    from arro3.core import DataType, RecordBatch
    from arro3.io import read_parquet

    def in_utc(column: Any) -> Any:
        kind = column.type
        if DataType.is_timestamp(kind) and kind.tz:
            return column.cast(DataType.timestamp(kind.time_unit, tz="UTC"))
        return column

    def frames() -> Iterator[pl.LazyFrame]:
        with naming_damage(name):
            for rows in read_parquet(path.absolute(), batch_size=_ROWS):
                columns = dict(zip(rows.column_names, map(in_utc, rows.columns), strict=True))
                yield flattened(pl.DataFrame(RecordBatch.from_pydict(columns)).lazy())

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        return (partial(Chunk, frame.collect()[list(columns)]) for frame in frames())

    with naming_damage(name):
        schema = read_parquet(path).schema
    first = next(frames(), None)
    header = schema.names if first is None else first.collect_schema().names()
    return Table(name, tuple(header), chunks), schema.metadata_str


def located(table: Table, geo: dict[str, Any]) -> Table:
    """With the primary column called `geometry`, and in WGS 84."""
    if (primary := geo.get("primary_column")) not in table.header:
        return table
    crs = geo.get("columns", {}).get(primary, {}).get("crs")
    swap = {primary: "geometry", "geometry": primary}

    def load(pending: PendingChunk, transformer: Any) -> Chunk:
        chunk = pending()
        frame = chunk.frame.rename(lambda column: swap.get(column, column))
        if transformer and "geometry" in frame.columns:
            x, y = transformer.transform(*point_coordinates(frame["geometry"]))
            frame = frame.with_columns(geometry=pl.DataFrame({"x": x, "y": y}).to_struct())
        return replace(chunk, frame=frame)

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        transformer = to_wgs84(table.name, crs) if "geometry" in columns else None
        stored = table.chunks([swap.get(column, column) for column in columns], numeric)
        return (partial(load, pending, transformer) for pending in stored)

    header = tuple(swap.get(column, column) for column in table.header)
    return Table(table.name, header, chunks)


def to_wgs84(name: str, crs: object) -> Any:
    """A transformer, or None for WGS 84, which need not be named."""
    code = crs.get("id", {}).get("code") if isinstance(crs, dict) else crs
    if crs is None or str(code) in ("CRS84", "4326", "OGC:CRS84", "EPSG:4326"):
        return None
    import pyproj

    try:
        return pyproj.Transformer.from_crs(pyproj.CRS(crs).to_2d(), 4326, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise WakelineError(
            f"{name} has a coordinate system that cannot be converted; save it as WGS 84."
        ) from error
