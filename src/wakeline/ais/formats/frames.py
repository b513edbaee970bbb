"""Parquet files, and Polars, pandas and GeoPandas frames."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.table import Chunk, PendingChunk, Table, distinct_names
from wakeline.errors import WakelineError

_FIRST_ROWS = 20_000
_ROWS = 250_000
_DEGREES = {"CRS84", "4326", "4269", "4258", "4979"}  # datums within metres of WGS 84


def lazy_table(name: str, frame: pl.LazyFrame) -> Table:
    with _naming_damage(name):
        schema = frame.collect_schema()
    header = tuple(schema)
    # GeoArrow marks its columns as extension types.
    marked = [at for at, dtype in enumerate(schema.dtypes()) if isinstance(dtype, pl.BaseExtension)]
    frame = frame.with_columns(pl.nth(at).ext.storage() for at in marked)
    limits.check_columns(name, len(header))

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        wanted = frame.select(pl.nth([header.index(column) for column in columns]))
        with _naming_damage(name):
            first = wanted.head(_FIRST_ROWS).collect()
            yield partial(Chunk, first)
            if len(first) == _FIRST_ROWS:
                for rows in wanted.slice(_FIRST_ROWS).collect_batches(chunk_size=_ROWS):
                    yield partial(Chunk, rows)

    return Table(name, header, chunks)


def parquet_table(file: File) -> Table:
    if file.path is not None:
        return _parquet_table(file.name, file.path.absolute())

    # Parquet is read from its end, so a packed one is unpacked whole, and only while in use.
    def unpacked() -> Table:
        return _parquet_table(file.name, BytesIO(file.read()))

    return Table(file.name, unpacked().header, lambda *wanted: unpacked().chunks(*wanted))


def frame_table(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame):
        return lazy_table("The frame", frame.lazy())
    if isinstance(frame, pl.LazyFrame):
        return lazy_table("The frame", frame.collect().lazy())  # a query need not repeat its order
    if getattr(frame, "crs", None) is not None:
        frame = frame.to_crs(4326)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels or frame.index.dtype.kind == "M":
        named = levels or {"time"} & set(frame.columns)
        frame = frame.reset_index(level=levels or None, names=None if named else "time")
    names = distinct_names(list(frame.columns))
    columns = [_from_pandas(frame.iloc[:, i]).alias(name) for i, name in enumerate(names)]
    return lazy_table("The frame", pl.DataFrame(columns).lazy())


def _from_pandas(column: Any) -> pl.Series:
    """Without pyarrow, which `pl.from_pandas` needs and which refuses columns of mixed types."""
    kind = column.dtype.kind
    if column.dtype.name == "geometry":
        import shapely

        return pl.Series(shapely.to_wkb(np.asarray(column.values)).tolist(), dtype=pl.Binary)
    if kind == "M":
        zoned = column.dt.tz is not None
        naive = column.dt.tz_convert("UTC").dt.tz_localize(None) if zoned else column
        times = pl.Series(naive.to_numpy(dtype="datetime64[us]"))
        return times.dt.replace_time_zone("UTC" if zoned else None)
    if kind in "iuf" and not (kind != "f" and column.hasnans):
        return pl.Series(
            column.to_numpy(getattr(column.dtype, "numpy_dtype", None)), nan_to_null=True
        )
    values = column.astype(object).where(column.notna(), None).tolist()
    if isinstance(next((value for value in values if value is not None), None), bytes):
        return pl.Series(values, dtype=pl.Binary)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _parquet_table(name: str, source: Any) -> Table:
    with _naming_damage(name):
        geo = json.loads(pl.read_parquet_metadata(source).get("geo", "{}"))
    frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    table = lazy_table(name, frame)
    projected = {
        column
        for column, about in geo.get("columns", {}).items()
        if isinstance(crs := about.get("crs"), dict)
        and crs.get("type") != "GeographicCRS"
        and str(crs.get("id", {}).get("code")) not in _DEGREES
    }

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        if projected.intersection(columns):
            raise WakelineError(f"{name} is not in degrees; save it as WGS 84 (EPSG:4326).")
        return table.chunks(columns, numeric)

    return Table(name, table.header, chunks)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise WakelineError(
            f"{name} is cut off or damaged ({cause}); download or copy it again."
        ) from error
