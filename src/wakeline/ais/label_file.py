"""A user's own labels: a table with the columns `mmsi` and `label`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from wakeline.ais.files import find_files
from wakeline.ais.formats import tables_in
from wakeline.ais.formats.frames import frame_table
from wakeline.ais.identities import canonical_id
from wakeline.ais.table import Table
from wakeline.ais.tally import by_reason
from wakeline.errors import WakelineError

_COLUMNS = {"id": "mmsi", "type": "label"}


def read_labels(
    source: str | os.PathLike[str] | pl.DataFrame | Mapping[Any, str],
) -> dict[str, str]:
    """Each id's label. Blank labels are left out, and ids are written as the reader writes them."""
    if isinstance(source, Mapping):
        rows = [(str(name), label and str(label)) for name, label in source.items()]
    elif isinstance(source, str | os.PathLike):
        tables = (table for file in find_files([source]) for table in tables_in(file, _COLUMNS))
        rows = [row for table in tables for row in _rows(table)]
    else:
        rows = list(_rows(frame_table(source)))
    labels: dict[str, str] = {}
    for text, label in rows:
        name = canonical_id(text, any_text=False) or canonical_id(text, any_text=True)
        label = (label or "").strip()
        if name and label and labels.setdefault(name, label) != label:
            raise WakelineError(
                f"{name} is labelled both '{labels[name]}' and '{label}'; keep one of the rows."
            )
    if not labels:
        raise WakelineError("The labels are empty; give rows of mmsi and label.")
    return labels


def _rows(table: Table) -> Iterator[tuple[Any, ...]]:
    header = {name.lower(): name for name in table.header}
    if missing := [name for name in _COLUMNS.values() if name not in header]:
        raise WakelineError(f"{table.name} has no '{missing[0]}' column; it needs mmsi and label.")
    columns = [header[name] for name in _COLUMNS.values()]
    for load in table.chunks(columns, ()):
        chunk = load()
        if chunk.skipped:
            raise WakelineError(
                f"{table.name} has bad rows ({by_reason(chunk.skipped)}); fix them."
            )
        yield from chunk.frame[columns].cast(pl.String).iter_rows()
