"""Knowing Wakeline's own tables when they lie among the input."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.register import Register
from wakeline.ais.schema.layout import Layout
from wakeline.ais.schema.numbers import as_text
from wakeline.ais.table import Table
from wakeline.compiled import Floats

_ANSWERS = (
    {"mmsi", "declared_type", "predicted_type", "confidence"},
    {"mmsi", "score", "flagged", "reason", "explanation"},
    {"mmsi", "start", "end", "route", "offset_m"},
    {"mmsi", "declared_type", "start", "end", "points"},
    {"mmsi", "declared_type", "stop", "kind", "place"},
    {"mmsi", "declared_type", "port", "waiting_hours"},
    {"mmsi", "declared_type", "start", "end", "hours"},
    {"mmsi", "time", "fishing", "p_fishing"},
    {"cell", "hours", "vessels"},
    {"shape", "count", "vessels"},
    {"route", "trips", "vessels", "length_m"},
)
_POSITIONS = ({"mmsi", "declared_type", "hull"}, {"mmsi", "declared_type", "track"})
_PROBES_PER_CHUNK = 2_000


def is_answer(header: Collection[str]) -> bool:
    """Whether these are the columns of a result that holds no tracks."""
    names = set(header)
    if {"mmsi", "declared_type", "shape"} <= names and "cog" not in names:  # a crossing has a `sog`
        return True
    return any(columns <= names for columns in _ANSWERS) and not {"sog", "cog"} & names


def steps_from_source(header: Collection[str]) -> int:
    """0 for a provider's table, 1 for what `clean` writes, and 2 for what `tracks` does."""
    return next((n for n, columns in enumerate(_POSITIONS, 1) if columns <= set(header)), 0)


class Copy:
    """A cleaned table, which adds nothing if the other inputs have all of a sample of its fixes."""

    def __init__(self, table: Table, layout: Layout) -> None:
        assert layout.time is not None
        column, samples = layout.columns["id"], []
        for load in table.chunks([column, *layout.time.columns, "lon"], ()):
            frame = load().frame.drop_nulls("lon")
            frame = pl.concat([frame.gather_every(len(frame) // _PROBES_PER_CHUNK + 1), frame[-1:]])
            samples.append(
                pl.DataFrame({"id": as_text(frame[column]), "time": layout.time.seconds(frame)})
            )
        self.unmet = pl.concat(samples).drop_nans("time")

    def meet(self, register: Register, vessel: NDArray[np.int32], time: Floats) -> None:
        """Strike off the fixes that are among these rows of another input."""
        if len(self.unmet):
            ids = self.unmet["id"].unique()
            numbers = pl.Series([register.number_of(text) for text in ids], dtype=pl.Int32)
            unmet = self.unmet.with_columns(vessel=pl.col("id").replace_strict(ids, numbers))
            rows = pl.DataFrame({"vessel": vessel, "time": time})
            unmet = unmet.filter(pl.col("vessel").ne_missing(-1))
            self.unmet = unmet.join(rows, ["vessel", "time"], "anti").drop("vessel")
