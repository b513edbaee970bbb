"""Result tables as CSV, Parquet, GeoJSON or GeoPackage."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs
from polars.io.plugins import register_io_source

from wakeline.ais.formats.cleaned import ROW_GROUP_ROWS
from wakeline.atomic import atomic_output, check_writable
from wakeline.errors import WakelineError, require
from wakeline.output import geometry
from wakeline.threads import await_result

Metadata = Callable[[], dict[str, str]]

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_SUFFIXES = (".csv", ".parquet", ".geojson", ".gpkg")


def check_table_path(path: str | os.PathLike[str]) -> Path:
    path = check_writable(path)
    if path.suffix.lower() not in _SUFFIXES:
        raise WakelineError(f"Cannot tell the format of {path}; end it in {', '.join(_SUFFIXES)}.")
    if path.suffix.lower() == ".gpkg":
        require("pyogrio", extra="gis")
    return path


def takes_geometry(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() != ".csv"


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write a result as the command does: CSV, GeoParquet, GeoJSON or GeoPackage, by the suffix.

    Its geometry is its `geometry` column, or else the points at `lon` and `lat`; CSV has none.
    Frames that come one after another are not all held at once.
    """
    frames = iter([table] if isinstance(table, pl.DataFrame) else table)
    if Path(path).suffix.lower() == ".parquet":
        frames = map(geometry.for_parquet, frames)
    write_frames(frames, path)


def write_frames(
    frames: Iterator[pl.DataFrame], path: str | os.PathLike[str], metadata: Metadata = dict
) -> None:
    """Parquet gets the columns as they are, and what `metadata` returns after the last frame."""
    path = check_table_path(path)
    with atomic_output(path) as draft:
        try:
            match path.suffix.lower():
                case ".csv":
                    _write_csv(frames, draft)
                case ".parquet":
                    _write_parquet(frames, draft, metadata)
                case ".geojson":
                    geometry.write_geojson(frames, draft)
                case _:
                    geometry.write_geopackage(
                        frames, draft, re.sub("(?i)^(?=gpkg|sqlite_)", "_", path.stem)
                    )
        except pl.exceptions.ComputeError as error:
            if "os error" not in str(error):
                raise
            raise OSError(str(error)) from error  # how Polars reports a full disk


def _write_csv(frames: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            texts = frame.select(cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
            frame.with_columns(map(_inert, texts)).drop("geometry", strict=False).write_csv(
                file, include_header=not number, datetime_format=geometry.ISO_TIME
            )


def _inert(text: pl.Series) -> pl.Series:
    """Spreadsheets run text that starts like a formula. Most rows repeat the one before."""
    if text.rle().struct.field("value").str.contains(_FORMULA).any():
        return text.str.replace(_FORMULA, "'$1")
    return text


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path, metadata: Metadata) -> None:
    """Polars pulls the frames itself, so no thread waits to be handed one.

    It does so from a second thread, because Python acts on signals only in the first, and only
    outside Polars. Once this function has left, however early, the writer ends at its next frame.
    """
    first = next(frames)
    failures: list[BaseException] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            for frame in chain([first], frames):
                if file.closed:
                    return
                yield frame
        except GeneratorExit:
            raise
        except BaseException as error:  # Polars would pass it on as text
            failures.append(error)

    def footer(context: Any) -> dict[str, str]:
        about = {} if failures else metadata() | geometry.geoparquet_metadata(first.schema)
        return {"ARROW:schema": context.arrow_schema, **about}

    rows, pool = register_io_source(source, schema=first.schema), ThreadPoolExecutor(1)
    with path.open("wb") as file:
        try:
            await_result(
                pool.submit(
                    rows.sink_parquet,
                    file,
                    compression="snappy",
                    row_group_size=ROW_GROUP_ROWS,
                    metadata=footer,
                )
            )
        finally:
            pool.shutdown(wait=False)
    if failures:
        raise failures[0]
