"""The Parquet file that `clean` writes.

Its rows are the kept positions, by vessel and time. Its metadata holds what else the answers need.
"""

import base64
import io
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl

from wakeline.ais.formats.frames import lazy_table, naming_damage
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.errors import WakelineError

VERSION = 1
ROW_GROUP_ROWS = 2**16  # small, as a part decodes the whole of each group that it touches
_KEY, _KIND = "wakeline", "cleaned positions"
_TABLES = "vessels", "dropped"
_WRITER_WITHIN = 512  # bytes from the end of the file


@dataclass(frozen=True)
class Cleaned:
    """What the rows do not say."""

    # In id order: the particulars, `first_seen`, `last_seen`, `shared_identity`, and the numbers
    # of its `rows` and `hulls`. Vessels without a valid position are here too.
    vessels: pl.DataFrame
    dropped: pl.DataFrame  # `mmsi`, the fix and whether it is a `jump`; each kind by time
    jump_speed: float
    derived: tuple[str, ...]  # of `sog` and `cog`, those that the source lacked

    def metadata(self) -> dict[str, str]:
        about = {"kind": _KIND, "version": VERSION}
        about |= {"jump_speed": self.jump_speed, "derived": self.derived}
        tables = {f"{_KEY}.{name}": _packed(getattr(self, name)) for name in _TABLES}
        return {_KEY: json.dumps(about), **tables}

    @classmethod
    def of(cls, name: str, path: Path, metadata: dict[str, str]) -> Self | None:
        """None for any other Parquet file, and for one that was edited since."""
        if _KEY not in metadata:
            return None
        with naming_damage(name):
            about = json.loads(metadata[_KEY])
            if about["version"] > VERSION:
                raise WakelineError(f"{name} was written by a later Wakeline; upgrade to read it.")
            vessels, dropped = (_unpacked(metadata[f"{_KEY}.{name}"]) for name in _TABLES)
            rows = scan(path).select(pl.len()).collect().item()
            with path.open("rb") as file:
                file.seek(-_WRITER_WITHIN, io.SEEK_END)
                # Polars never carries metadata over to another file. Other libraries do.
                untouched = b"Polars" in file.read() and rows == vessels["rows"].sum()
            cleaned = cls(vessels, dropped, about["jump_speed"], tuple(about["derived"]))
        return cleaned if untouched else None

    @classmethod
    def at(cls, path: Path) -> Self | None:
        """None, too, for whatever is not Parquet that Polars reads."""
        try:
            return cls.of(str(path), path, pl.read_parquet_metadata(path.absolute()))
        except pl.exceptions.PolarsError, OSError:
            return None

    def table(self, name: str, path: Path) -> Table:
        """As it was before cleaning, for joining it to other input or filtering it."""
        kept = lazy_table(name, scan(path).drop(self.derived))
        dropped, unheard = self.dropped.drop("jump"), self.vessels.filter(rows=0)
        rest = pl.concat([scan(path).clear().collect(), dropped, unheard], how="diagonal")

        def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
            yield from kept.chunks(columns, numeric)
            if len(rest):
                # A vessel without a position still needs a time, or its row would be unreadable.
                rows = rest.with_columns(pl.col("time").fill_null(self.vessels["first_seen"].min()))
                yield partial(Chunk, rows[list(columns)])

        return Table(name, kept.header, chunks)


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def _packed(frame: pl.DataFrame) -> str:
    frame.write_parquet(packed := io.BytesIO())
    return base64.b64encode(packed.getvalue()).decode()


def _unpacked(text: str) -> pl.DataFrame:
    return pl.read_parquet(io.BytesIO(base64.b64decode(text)))
