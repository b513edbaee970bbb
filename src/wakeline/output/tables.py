"""Result tables as CSV, Parquet or GeoJSON."""

import os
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
from wakeline.errors import WakelineError
from wakeline.threads import await_result

Metadata = Callable[[], dict[str, str]]

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_ISO = "%Y-%m-%dT%H:%M:%S%.fZ"


def check_table_path(path: str | os.PathLike[str]) -> Path:
    path = check_writable(path)
    if path.suffix.lower() not in _WRITERS:
        raise WakelineError(f"Cannot tell the format of {path}; end it in {', '.join(_WRITERS)}.")
    return path


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: str | os.PathLike[str],
    metadata: Metadata = dict,
) -> None:
    """Write a frame, or frames one after another without holding them all. The suffix says how.

    Parquet also gets what `metadata` returns once the last frame is written.
    """
    path = check_table_path(path)
    frames = iter([table] if isinstance(table, pl.DataFrame) else table)
    with atomic_output(path) as draft:
        try:
            _WRITERS[path.suffix.lower()](frames, draft, metadata)
        except pl.exceptions.ComputeError as error:
            if "os error" not in str(error):
                raise
            raise OSError(str(error)) from error  # how Polars reports a full disk


def _write_csv(frames: Iterator[pl.DataFrame], path: Path, _: Metadata) -> None:
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            texts = frame.select(cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
            frame.with_columns(map(_inert, texts)).write_csv(
                file, include_header=not number, datetime_format=_ISO
            )


def _inert(text: pl.Series) -> pl.Series:
    """Spreadsheets run text that starts like a formula. Most rows repeat the one before."""
    if text.rle().struct.field("value").str.contains(_FORMULA).any():
        return text.str.replace(_FORMULA, "'$1")
    return text


def _write_geojson(frames: Iterator[pl.DataFrame], path: Path, _: Metadata) -> None:
    """Each row is a feature: a point if it has a position, and otherwise without geometry."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        comma = "\n"
        for frame in chain.from_iterable(frame.iter_slices(50_000) for frame in frames):
            frame = frame.with_columns(cs.datetime().dt.strftime(_ISO))
            geometry = pl.lit(None)
            if {"lon", "lat"} <= set(frame.columns):
                point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list("lon", "lat"))
                geometry = pl.when(pl.col("lon").is_not_null()).then(point)
            feature = pl.struct(
                type=pl.lit("Feature"), geometry=geometry, properties=pl.struct("*")
            )
            file.write(comma + frame.select(feature.struct.json_encode().str.join(",\n")).item())
            comma = ",\n"
        file.write("\n]}\n")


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
        return {"ARROW:schema": context.arrow_schema, **({} if failures else metadata())}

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


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], Path, Metadata], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".geojson": _write_geojson,
}
