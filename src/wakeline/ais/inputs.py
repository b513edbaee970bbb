"""Every table in the input, under a drafted layout."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from wakeline.ais.archives import Unpacker
from wakeline.ais.files import File
from wakeline.ais.formats import tables_in
from wakeline.ais.options import Hints
from wakeline.ais.own_output import is_answer
from wakeline.ais.paths import find_paths, is_document
from wakeline.ais.schema.columns import plain
from wakeline.ais.schema.drafting import draft_layout
from wakeline.ais.schema.inference import Member, Schema
from wakeline.ais.schema.path_columns import with_path_columns
from wakeline.ais.schema.providers import recognise
from wakeline.ais.table import EmptyError, NotAisError, Table, UnrelatedError
from wakeline.ais.tally import Tally
from wakeline.ais.text import Decoder
from wakeline.errors import WakelineError

if TYPE_CHECKING:
    import pandas as pd

OneInput: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pd.DataFrame"
Input: TypeAlias = "OneInput | Sequence[OneInput]"

# A file so named was meant to be data, so if it is not even a table, a download has failed.
_DATA_NAME = re.compile(
    r"\.(?:[ct]sv|parquet|jsonl|ndjson|xlsx|nmea|nm4|zip|t?gz|zst|bz2|xz|tar)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
    schema: Schema
    member: Member
    path: Path | None  # the file on disk that holds it
    incidental: bool


class Inputs:
    """All headers are looked at first, so that a wrong file fails early."""

    def __init__(
        self, source: Input, hints: Hints, tally: Tally, scratch: Callable[[str], Path]
    ) -> None:
        self.entries: list[Entry] = []
        self.schemas: dict[tuple[str, ...], Schema] = {}
        self._hints, self._tally = hints, tally
        self._passed_over: list[tuple[str, NotAisError]] = []
        single = isinstance(source, str | os.PathLike) or hasattr(type(source), "columns")
        items: list[Any] = [*source] if isinstance(source, Iterable) and not single else [source]
        paths = [item for item in items if isinstance(item, str | os.PathLike)]
        unpacker = Unpacker(scratch, Decoder(hints.encoding, tally.note))
        for path, turned_up in find_paths(paths).items():
            for file in unpacker.files(path, incidental=turned_up):
                self._add_file(file, path)
        for table in _frame_tables(items):
            try:
                self._add(table, None, incidental=False)
            except EmptyError as error:
                self._passed_over.append((table.name, error))
        self._check_complete()
        for name, cause in self._passed_over:
            empty = isinstance(cause, EmptyError)
            tally.note(f"Skipped: {cause}" if empty else f"Skipped: {name} does not look like AIS.")
        for schema in self.schemas.values():
            for note in schema.notes:
                tally.note(note)

    def _add_file(self, file: File, path: Path) -> None:
        try:
            if file.incidental and is_document(file.name):
                raise UnrelatedError(f"{file.name} is not a file of AIS positions.")
            for table in tables_in(file, self._hints.columns):
                try:
                    self._add(with_path_columns(table, file.name), path, incidental=file.incidental)
                except EmptyError as error:
                    self._passed_over.append((table.name, error))
        except NotAisError as error:
            meant = _DATA_NAME.search(file.name)
            harmless = file.incidental and (isinstance(error, UnrelatedError) or not meant)
            if not (harmless or isinstance(error, EmptyError)):
                raise
            self._passed_over.append((file.name, error))

    def _add(self, table: Table, path: Path | None, *, incidental: bool) -> None:
        if is_answer(table.header):
            raise UnrelatedError(f"{table.name} is a result of Wakeline's, not AIS positions.")
        provider, view = recognise(table)
        if table.header not in self.schemas:
            draft = draft_layout(view, provider, self._hints)
            self.schemas[table.header] = Schema(view, draft, self._hints)
            if provider.note:
                self._tally.note(provider.note)
        schema = self.schemas[table.header]
        self.entries.append(Entry(schema, schema.add(view), path, incidental))

    def _check_complete(self) -> None:
        if not any(entry.member.layout.has_positions for entry in self.entries):
            if self.entries:
                raise WakelineError(self.entries[0].schema.lack)
            errors = sorted(self._passed_over, key=lambda each: is_document(each[0]))
            raise errors[0][1] if errors else WakelineError("No input was given.")
        headers = (schema.members[0].table.header for schema in self.schemas.values())
        used = {plain(name) for header in headers for name in header}
        for role, name in self._hints.columns.items():
            if plain(name) not in used:
                raise WakelineError(f"--column {role}={name} names no column of the input.")


def _frame_tables(items: Iterable[Any]) -> Iterator[Table]:
    for frame in items:
        if isinstance(frame, pl.DataFrame | pl.LazyFrame) or hasattr(frame, "iloc"):
            from wakeline.ais.formats.frames import frame_table

            yield frame_table(frame)
        elif not isinstance(frame, str | os.PathLike):
            raise WakelineError(f"Give paths or data frames, not a {type(frame).__name__}.")
