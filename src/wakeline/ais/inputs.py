"""Every table in the input, under a drafted layout."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from wakeline.ais.archives import Unpacker
from wakeline.ais.bundles import Bundle
from wakeline.ais.files import File
from wakeline.ais.formats import tables_in
from wakeline.ais.options import Hints
from wakeline.ais.own_output import is_answer, steps_from_source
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

type OneInput = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pd.DataFrame
type Input = OneInput | Sequence[OneInput]

# A file so named was meant to be data, so if it is not even a table, a download has failed.
_DATA_NAME = re.compile(
    r"\.(?:[ct]sv|parquet|jsonl|ndjson|xlsx|nmea|nm4|zip|t?gz|zst|bz2|xz|tar)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
    member: Member
    header: tuple[str, ...]  # as its file has it, which names its schema
    paths: tuple[Path, ...]  # the files on disk that hold it
    incidental: bool
    bundle: Bundle | None = None

    @property
    def steps_from_source(self) -> int:
        return steps_from_source(self.header)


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
        self._add_files(
            (file, path)
            for path, turned_up in find_paths(paths).items()
            for file in unpacker.files(path, incidental=turned_up)
        )
        for table in _frame_tables(items):
            try:
                self._add(table, (), incidental=False)
            except EmptyError as error:
                self._passed_over.append((table.name, error))
        self._check_complete()
        for name, cause in self._passed_over:
            empty = isinstance(cause, EmptyError)
            tally.note(f"Skipped: {cause}" if empty else f"Skipped: {name} does not look like AIS.")
        for schema in self.schemas.values():
            for note in schema.notes:
                tally.note(note)

    @property
    def name(self) -> str:
        """What to call the input in a message."""
        others = sum(len(entry.bundle.files) if entry.bundle else 1 for entry in self.entries) - 1
        return self.entries[0].member.table.name + (f" and {others:,} more" if others else "")

    def unbundle(self, entries: Sequence[Entry]) -> None:
        """Put the files of these bundles in their place."""
        earlier, self.entries, chosen = self.entries, [], set(map(id, entries))
        for entry in earlier:
            if entry.bundle and id(entry) in chosen:
                for file, path in entry.bundle.files:
                    self._add_file(file, path)
            else:
                self.entries.append(entry)

    def _add_files(self, files: Iterable[tuple[File, Path]]) -> None:
        bundle: Bundle | None = None
        for file, path in files:
            lines = bundle.lines_in(file) if bundle and not is_document(file.name) else 0
            if bundle and not (lines and bundle.has_room(lines)):
                self._add_bundle(bundle)
                bundle = Bundle(bundle.header, bundle.folder) if lines else None
            if bundle:
                bundle.files.append((file, path))
                bundle.sizes.append(lines)
                continue
            known = len(self.entries)
            self._add_file(file, path)
            if len(self.entries) == known + 1 and self._may_bundle(self.entries[-1]):
                bundle = Bundle.like(file, self.entries[-1].header)
        if bundle:
            self._add_bundle(bundle)

    def _may_bundle(self, entry: Entry) -> bool:
        """Not where each file's own name or dates have a say in how it is read."""
        plain_csv = entry.member.table.compact_chunks is not None and not entry.steps_from_source
        dated = self.schemas[entry.header].has_date_order
        return plain_csv and entry.member.layout.has_positions and not dated

    def _add_bundle(self, bundle: Bundle) -> None:
        if bundle.files:
            file, paths = bundle.as_file(), tuple({path: None for _, path in bundle.files})
            for table in tables_in(file, self._hints.columns):
                self._add(table, paths, incidental=file.incidental, bundle=bundle)

    def _add_file(self, file: File, path: Path) -> None:
        try:
            if file.incidental and is_document(file.name):
                raise UnrelatedError(f"{file.name} is not a file of AIS positions.")
            for table in tables_in(file, self._hints.columns):
                try:
                    self._add(
                        with_path_columns(table, file.name), (path,), incidental=file.incidental
                    )
                except EmptyError as error:
                    self._passed_over.append((table.name, error))
        except NotAisError as error:
            meant = _DATA_NAME.search(file.name)
            harmless = file.incidental and (isinstance(error, UnrelatedError) or not meant)
            if not (harmless or isinstance(error, EmptyError)):
                raise
            self._passed_over.append((file.name, error))

    def _add(
        self,
        table: Table,
        paths: tuple[Path, ...],
        *,
        incidental: bool,
        bundle: Bundle | None = None,
    ) -> None:
        if is_answer(table.header):
            raise UnrelatedError(f"{table.name} is a result of Wakeline's, not AIS positions.")
        provider, view = recognise(table)
        if table.header not in self.schemas:
            draft = draft_layout(view, provider, self._hints)
            self.schemas[table.header] = Schema(view, draft, self._hints)
            if provider.note:
                self._tally.note(provider.note)
        member = Member(view, self.schemas[table.header].draft)
        self.entries.append(Entry(member, table.header, paths, incidental, bundle))

    def _check_complete(self) -> None:
        if not any(entry.member.layout.has_positions for entry in self.entries):
            if self.entries:
                raise WakelineError(self.schemas[self.entries[0].header].lack)
            errors = sorted(self._passed_over, key=lambda each: is_document(each[0]))
            raise errors[0][1] if errors else WakelineError("No input was given.")
        headers = (schema.header for schema in self.schemas.values())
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
