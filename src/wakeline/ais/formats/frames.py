"""Polars, pandas and GeoPandas frames."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from wakeline.ais import limits
from wakeline.ais.table import Chunk, PendingChunk, Table, distinct_names
from wakeline.errors import WakelineError

_FIRST_ROWS = 20_000
_ROWS = 250_000


def lazy_table(name: str, frame: pl.LazyFrame) -> Table:
    with naming_damage(name):
        frame = flattened(frame)
        header = tuple(frame.collect_schema())
    limits.check_columns(name, len(header))

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        wanted = frame.select(pl.nth([header.index(column) for column in columns]))
        with naming_damage(name):
            first = wanted.head(_FIRST_ROWS).collect()
            yield partial(Chunk, first)
            if len(first) == _FIRST_ROWS:
                for rows in wanted.slice(_FIRST_ROWS).collect_batches(chunk_size=_ROWS):
                    yield partial(Chunk, rows)

    return Table(name, header, chunks)


def flattened(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Without extension types, and with the fields of structs, points aside, as dotted columns."""
    types = frame.collect_schema().dtypes()
    if marked := [at for at, dtype in enumerate(types) if isinstance(dtype, pl.BaseExtension)]:
        return flattened(frame.with_columns(pl.nth(at).ext.storage() for at in marked))
    nested = [
        name
        for name, dtype in frame.collect_schema().items()
        if isinstance(dtype, pl.Struct) and list(dtype.to_schema())[:2] != ["x", "y"]
    ]
    return flattened(frame.unnest(nested, separator=".")) if nested else frame


def frame_table(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame):
        return lazy_table("The frame", frame.lazy())
    if isinstance(frame, pl.LazyFrame):
        return lazy_table("The frame", frame.collect().lazy())  # a query need not repeat its order
    if getattr(frame, "crs", None) is not None:
        frame = frame.to_crs(4326)
    if (active := getattr(frame, "active_geometry_name", None)) not in (None, "geometry"):
        frame = frame.rename(columns={active: "geometry", "geometry": active})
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


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except WakelineError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # Arrow's have no narrower class
        cause = str(error).partition("\n")[0]
        raise WakelineError(
            f"{name} is cut off or damaged ({cause}); download or copy it again."
        ) from error
