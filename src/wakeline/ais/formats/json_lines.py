"""JSON Lines with flat objects."""

import codecs
import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.ais.tally import MALFORMED


def json_table(file: File, head: bytes) -> Table:
    """Its columns are the keys that occur in `head`."""
    rows = filter(None, map(_object, head.splitlines()))
    header = tuple(dict.fromkeys(key for row in rows for key in row))
    limits.check_columns(file.name, len(header))
    skip = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        return (partial(_parse, block, columns) for block in file.blocks(skip))

    return Table(file.name, header, chunks)


def _parse(block: bytes, columns: Sequence[str]) -> Chunk:
    # As text, because one key may hold numbers on some lines and strings on others.
    schema = dict.fromkeys(columns, pl.String)
    try:
        return Chunk(pl.read_ndjson(block, schema=schema))
    except pl.exceptions.PolarsError:
        rows = [_object(line) for line in block.splitlines() if line.strip()]
    good = [row for row in rows if row is not None]
    cells = {name: [_cell(row.get(name)) for row in good] for name in columns}
    return Chunk(pl.DataFrame(cells, schema), +Counter({MALFORMED: len(rows) - len(good)}))


def _object(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _cell(value: object) -> str | None:
    return None if value is None else str(value).encode(errors="replace").decode()
