"""What every file format is turned into before its columns are understood."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.interning import Interner, Numbers
from wakeline.compiled import Ints
from wakeline.errors import WakelineError


class NotAisError(WakelineError):
    """The input is empty, or something other than AIS."""


class EmptyError(NotAisError):
    """The input has no rows. Among other inputs, that is worth only a note."""


class UnrelatedError(NotAisError):
    """A sound table of something else."""


@dataclass
class Repeated:
    """Columns whose values repeat together, with each combination held once."""

    distinct: pl.DataFrame
    of_row: Numbers
    rows: Ints = field(init=False)  # with each combination

    def __post_init__(self) -> None:
        self.rows = np.bincount(self.of_row, minlength=len(self.distinct))

    @classmethod
    def among(cls, frame: pl.DataFrame) -> Self:
        numbers, firsts = Interner().number(frame.hash_rows().to_numpy())
        return cls(frame[firsts], numbers)


@dataclass(frozen=True)
class Chunk:
    frame: pl.DataFrame
    skipped: Counter[str] = field(default_factory=Counter)  # lines that gave no row, by reason
    notes: tuple[str, ...] = ()  # what the user should know about how the input was read
    repeated: Repeated | None = None


# Calling one does the parsing, which may happen on another thread.
PendingChunk = Callable[[], Chunk]


@dataclass(frozen=True)
class Table:
    """Rows under a header, which can be gone through many times.

    `chunks(columns, numeric)` delivers the named columns, the first chunk being small. Those in
    `numeric` are expected to hold numbers, but any column may arrive as text. A format may also
    offer `compact_chunks(columns, numeric, repeated)`, which delivers more columns as `Repeated`.
    """

    name: str
    header: tuple[str, ...]
    chunks: Callable[[Sequence[str], Collection[str]], Iterator[PendingChunk]]
    compact_chunks: (
        Callable[[Sequence[str], Collection[str], Sequence[str]], Iterator[PendingChunk]] | None
    ) = None


def distinct_names(names: Sequence[object]) -> tuple[str, ...]:
    """A header's cells as trimmed names, with blank and repeated ones numbered."""
    header: dict[str, None] = {}
    for number, cell in enumerate(names, 1):
        name = "" if cell is None else str(cell).strip()
        header[name if name and name not in header else f"{name} (column {number})"] = None
    return tuple(header)


@contextmanager
def naming(table: Table) -> Iterator[None]:
    """Put the table's name before what is wrong with its content."""
    try:
        yield
    except WakelineError as error:
        raise WakelineError(f"{table.name}: {error}") from error
