"""A user's own labels: a table with the columns `mmsi` and `label`."""

import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from wakeline.ais.formats import tables_in
from wakeline.ais.formats.frames import frame_table
from wakeline.ais.identities import canonical_id
from wakeline.ais.side_files import files_at, whole_frames
from wakeline.ais.table import Table
from wakeline.errors import WakelineError

_COLUMNS = {"id": "mmsi", "type": "label"}


def read_labels(source: object) -> dict[str, str]:
    """Each id's label. Blank labels are left out, and ids are written as the reader writes them."""
    labels: dict[str, str] = {}
    for text, label in _pairs(source):
        name = canonical_id(text, any_text=False) or canonical_id(text, any_text=True)
        label = (label or "").strip()
        if name and label and labels.setdefault(name, label) != label:
            raise WakelineError(
                f"{name} is labelled both '{labels[name]}' and '{label}'; keep one of the rows."
            )
    if not labels:
        raise WakelineError("The labels are empty; give rows of mmsi and label.")
    return labels


def _pairs(source: Any) -> Iterable[tuple[Any, ...]]:
    pandas = sys.modules.get("pandas")  # whoever holds one of its objects has imported it
    if isinstance(source, str | os.PathLike):
        return _file_rows(source)
    if isinstance(source, Mapping):
        return ((str(name), _text(label)) for name, label in source.items())
    if pandas and isinstance(source, pandas.Series):
        counted = source.index.name is None and source.index.equals(pandas.RangeIndex(len(source)))
        if counted or source.index.nlevels > 1:
            raise WakelineError(
                "A Series of labels must be indexed by id, as in frame.set_index('mmsi')['label']."
            )
        return ((str(name), _text(label)) for name, label in source.dropna().items())
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or (
        pandas and isinstance(source, pandas.DataFrame)
    ):
        return _rows(frame_table(source))
    raise WakelineError(
        "Give labels as a file or frame of mmsi and label, or as a mapping or pandas Series from "
        f"id to label, not as {type(source).__module__.partition('.')[0]}.{type(source).__name__}."
    )


def _file_rows(pattern: str | os.PathLike[str]) -> Iterator[tuple[Any, ...]]:
    for file in files_at(pattern):
        for table in tables_in(file, _COLUMNS):
            yield from _rows(table)


def _text(label: object) -> str | None:
    """pandas writes a blank as NaN, and turns the whole numbers beside it into floats."""
    if isinstance(label, float):
        return None if math.isnan(label) else str(label).removesuffix(".0")
    return None if label is None or str(label) == "<NA>" else str(label)


def _rows(table: Table) -> Iterator[tuple[Any, ...]]:
    header = {name.lower(): name for name in table.header}
    if missing := [name for name in _COLUMNS.values() if name not in header]:
        raise WakelineError(f"{table.name} has no '{missing[0]}' column; it needs mmsi and label.")
    columns = [header[name] for name in _COLUMNS.values()]
    for frame in whole_frames(table, columns):
        yield from frame.cast(pl.String).iter_rows()
