"""The layers of a GeoPackage or shapefile, through GDAL."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.ais.formats.frames import flattened, naming_damage
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.errors import require


def layers(name: str, path: Path) -> Iterator[tuple[Table, dict[str, Any]]]:
    """Each as it lies in the file, with what GeoParquet would say of its geometry."""
    with naming_damage(name):
        names = require("pyogrio", extra="gis").list_layers(path.absolute())[:, 0]
        return iter([_layer(name, path.absolute(), layer) for layer in names])


def _layer(name: str, path: Path, layer: str) -> tuple[Table, dict[str, Any]]:
    import pyogrio
    from arro3.core import RecordBatchReader

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        with naming_damage(name), pyogrio.open_arrow(path, layer) as (_, stream):
            for rows in RecordBatchReader.from_stream(stream):
                frame = flattened(pl.DataFrame(rows).lazy()).collect()
                yield partial(Chunk, frame[list(columns)])

    with pyogrio.open_arrow(path, layer) as (about, stream):
        header = tuple(RecordBatchReader.from_stream(stream).schema.names)
    primary = about["geometry_name"] or "wkb_geometry"
    columns = {primary: {"crs": about["crs"]}} if primary in header else {}
    return Table(name, header, chunks), {"primary_column": primary, "columns": columns}
