"""Reading any input as numbered positions, with every row accounted for."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.files import find_files
from wakeline.ais.fixes import Batch
from wakeline.ais.formats import tables_in
from wakeline.ais.options import Hints, Selection
from wakeline.ais.register import Register
from wakeline.ais.schema.inference import Surveyor, naming
from wakeline.ais.schema.layout import Layout
from wakeline.ais.table import EmptyError, NotAisError, PendingChunk, Table
from wakeline.ais.tally import MALFORMED, RAGGED, REASONS, UNREADABLE, DropReason, Tally, by_reason
from wakeline.errors import WakelineError
from wakeline.threads import map_on_threads

if TYPE_CHECKING:
    import pandas as pd

OneInput: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pd.DataFrame"
Input: TypeAlias = "OneInput | Sequence[OneInput]"

progress = logging.getLogger("wakeline.progress")

_REMEDIES = {
    REASONS[DropReason.BAD_TIME]: "give --time-format, or --column time=NAME",
    REASONS[DropReason.BAD_POSITION]: "longitude and latitude must be degrees, and not swapped",
    RAGGED: "each row must have as many fields as the header",
    MALFORMED: "each line must hold one report",
}


@dataclass(frozen=True)
class _Job:
    table: Table
    layout: Layout
    load: PendingChunk


class Reader:
    def __init__(self, source: Input, hints: Hints, selection: Selection, tally: Tally) -> None:
        self.register = Register(selection.ids)
        self._selection, self._tally = selection, tally
        self._tables = _survey(source, hints, tally)

    @property
    def name(self) -> str:
        """What to call the input in a message."""
        others = len(self._tables) - 1
        return self._tables[0][0].name + (f" and {others:,} more" if others else "")

    def positions(self) -> Iterator[dict[str, NDArray[Any]]]:
        """Some rows at a time: the columns of a fix, and `vessel`, which is -1 if dropped."""
        jobs = (
            _Job(table, layout, load)
            for table, layout in self._tables
            for load in table.chunks(layout.wanted, layout.numeric)
        )
        done = map_on_threads(self._convert, jobs)
        for _, batches in groupby(done, key=lambda result: id(result[0])):
            read, dropped = 0, Counter[str]()
            for table, layout, batch in batches:
                vessels, reasons, statuses = self.register.enter(batch, layout)
                read += len(reasons) + batch.skipped.total()
                dropped += batch.skipped
                if len(lost := np.flatnonzero(reasons)):
                    counts = np.bincount(reasons[lost], minlength=len(DropReason)).tolist()
                    read -= counts[DropReason.BLANK]
                    dropped += Counter({words: counts[code] for code, words in REASONS.items()})
                    vessels[lost] = -1
                progress.info("Reading %s: %s rows", table.name, f"{self._tally.read + read:,}")
                yield {**batch.measures, "nav_status": statuses, "vessel": vessels}
            self._check_readable(table, layout, read, dropped)
            self._tally.read += read
            self._tally.dropped += dropped
        if odd := len(self.register.odd_numbers):
            example = min(self.register.odd_numbers)
            self._tally.note(
                f"Vessels kept though their MMSI is not a ship's, such as {example}: {odd:,}."
            )

    def _convert(self, job: _Job) -> tuple[Table, Layout, Batch]:
        chunk = job.load()
        with naming(job.table):
            return job.table, job.layout, job.layout.batch(chunk, self._selection)

    def _check_readable(self, table: Table, layout: Layout, read: int, lost: Counter[str]) -> None:
        unreadable = +Counter({reason: lost[reason] for reason in UNREADABLE})
        if unreadable.total() <= read / 2:
            return
        worst = unreadable.most_common(1)[0][0]
        remedy = _REMEDIES.get(worst, "download or export it again")
        if worst == REASONS[DropReason.BAD_ID]:
            example, column = self.register.bad_id or "", layout.columns["id"]
            remedy = f"'{example}' is no MMSI, and other ids need --column id={column}"
            if "E+" in example.upper():
                remedy = f"a spreadsheet has rounded the ids to {example}, so export them as text"
        raise WakelineError(
            f"{table.name}: {unreadable.total():,} of {read:,} rows are unreadable "
            f"({by_reason(unreadable)}); {remedy}."
        )


def _survey(source: Input, hints: Hints, tally: Tally) -> list[tuple[Table, Layout]]:
    """Every table with its layout. All are looked at first, so that a bad one fails early."""
    single = isinstance(source, str | os.PathLike) or hasattr(type(source), "columns")
    items: list[Any] = [*source] if isinstance(source, Iterable) and not single else [source]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    surveyor, passed_over = Surveyor(hints, tally), []

    def add(table: Table) -> None:
        try:
            surveyor.add(table)
        except EmptyError as error:
            passed_over.append(error)

    for file in find_files(paths):
        try:
            for table in tables_in(file, hints.columns):
                add(table)
        except NotAisError as error:
            if not (file.incidental or isinstance(error, EmptyError)):
                raise
            passed_over.append(
                error if isinstance(error, EmptyError) else _not_ais(file.name, error)
            )
    for frame in items:
        if isinstance(frame, pl.DataFrame | pl.LazyFrame) or hasattr(frame, "iloc"):
            from wakeline.ais.formats.frames import frame_table

            add(frame_table(frame))
        elif not isinstance(frame, str | os.PathLike):
            raise WakelineError(f"Give paths or data frames, not a {type(frame).__name__}.")
    if not (tables := list(surveyor.layouts())):
        first = passed_over[0] if passed_over else WakelineError("No input was given.")
        raise first.__cause__ or first
    for reason in passed_over:
        tally.note(f"Skipped: {reason}")
    return tables


def _not_ais(name: str, cause: NotAisError) -> EmptyError:
    error = EmptyError(f"{name} does not look like AIS.")
    error.__cause__ = cause
    return error
