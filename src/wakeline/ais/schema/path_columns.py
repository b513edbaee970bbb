"""Columns that lie in the names of a file and its folders."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from wakeline.ais.identities import is_ship_number
from wakeline.ais.schema.columns import find_columns, is_mmsi
from wakeline.ais.table import Chunk, PendingChunk, Table

FILE_NAME = "the file's name"
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_path_columns(table: Table, path: str) -> Table:
    """With a column for each folder like `MMSI=219000001`, or for an MMSI in the file's name."""
    parts = Path(path).absolute().parts
    pairs = (part.partition("=") for part in parts[:-1])
    given = {key: unquote(value) for key, sign, value in pairs if sign}
    extra = {key: given[key] for key in _of_use(table.header, tuple(given))}
    if not _has_mmsi((*table.header, *extra)):
        numbers = re.findall(r"(?<!\d)\d{9}(?!\d)", "/".join([*parts[-2:], path][::-1]))
        if mmsis := list(filter(is_ship_number, numbers)):
            extra[FILE_NAME] = mmsis[-1]
    if not extra:
        return table

    def load(pending: PendingChunk, columns: Sequence[str]) -> Chunk:
        chunk = pending()
        filled = pl.any_horizontal(pl.all().is_not_null())  # a blank row stays blank
        constants = {
            key: pl.when(filled & (value != _NULL)).then(pl.lit(value))
            for key, value in extra.items()
        }
        return replace(chunk, frame=chunk.frame.with_columns(**constants)[list(columns)])

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        own = [name for name in columns if name not in extra] or table.header[:1]
        return (partial(load, pending, columns) for pending in table.chunks(own, numeric))

    return Table(table.name, (*table.header, *extra), chunks)


@lru_cache(maxsize=256)
def _has_mmsi(header: tuple[str, ...]) -> bool:
    return any(map(is_mmsi, find_columns(header, {}).get("id", ())))


@lru_cache(maxsize=256)
def _of_use(header: tuple[str, ...], keys: tuple[str, ...]) -> list[str]:
    """The keys that fill a role which the table lacks, or give it an MMSI."""
    own = find_columns(header, {}) if keys else {}
    lacking = [names[0] for role, names in find_columns(keys, {}).items() if role not in own]
    return [*lacking, *(key for key in keys if is_mmsi(key) and not _has_mmsi(header))]
