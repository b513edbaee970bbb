"""CSV, with commas, semicolons, tabs, bars or spaces."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.formats.lines import regular_lines, split_line
from wakeline.ais.schema.columns import find_header
from wakeline.ais.schema.providers import OLD_DANISH_HEADER, OLD_DANISH_ROW
from wakeline.ais.table import Chunk, NotAisError, PendingChunk, Repeated, Table, distinct_names
from wakeline.ais.tally import RAGGED
from wakeline.errors import WakelineError

_SEPARATORS = ",;\t|"
_LINES_LOOKED_AT = 150


@dataclass(frozen=True)
class _Dialect:
    header: tuple[str, ...]
    separator: str
    decimal_comma: bool

    def parse(
        self,
        block: bytes,
        columns: Sequence[str],
        numeric: Collection[str],
        repeated: Sequence[str],
    ) -> Chunk:
        lines = regular_lines(block, self.separator, len(self.header))
        read = partial(self._read, quoted=lines.quoted)
        try:
            frame = read(lines.text, columns, numeric)
        except pl.exceptions.ComputeError:
            # Some number is oddly written. Only this block pays for reading them as text.
            frame = read(lines.text, columns, ())
        chunk = Chunk(frame, +Counter({RAGGED: lines.ragged}))
        if not repeated:
            return chunk
        text, numbers = lines.distinct(np.array([name in repeated for name in self.header]))
        return replace(chunk, repeated=Repeated(read(text, repeated, ()), numbers))

    def _read(
        self, text: bytes, columns: Sequence[str], numeric: Collection[str], *, quoted: bool
    ) -> pl.DataFrame:
        if not text:
            return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        rows = pl.scan_csv(
            # A space in front keeps Polars from taking the text for a compressed stream.
            text if text[0] not in b"\x1fx(" else b" " + text,
            has_header=False,
            schema={name: pl.Float64 if name in numeric else pl.String for name in self.header},
            separator=self.separator,
            quote_char='"' if quoted else None,
            decimal_comma=self.decimal_comma,
        )
        return rows.select(pl.nth([self.header.index(name) for name in columns])).collect()


def delimited_table(file: File, head: bytes, chosen: Mapping[str, str], fewest_roles: int) -> Table:
    """The table that starts in `head`, if its header names at least so many roles."""
    raw = head.split(b"\n", _LINES_LOOKED_AT)[:_LINES_LOOKED_AT]
    lines = [line.decode(errors="replace").rstrip("\r") for line in raw]
    binary = b"\0" in raw[0][:1000].strip(b"\0") or re.search(rb"[\1-\7]", head[:1000])
    if binary and not fewest_roles:
        raise WakelineError(f"{file.name} is not CSV, Parquet, JSON, XML, Excel or NMEA.")
    limits.check_columns(file.name, max(map(lines[0].count, _SEPARATORS)) + 1)
    found = {
        separator: find_header((split_line(line, separator) for line in lines), chosen)
        for separator in _SEPARATORS
        if separator.encode() in head
    } or {",": (0, 0)}
    if max(roles for _, roles in found.values()) < 3:
        spaced = find_header((split_line(line, " ") for line in lines[:1]), chosen)
        found |= {" ": spaced} if spaced[1] >= 4 else {}
    separator = max(found, key=lambda mark: (found[mark][1], lines[found[mark][0]].count(mark)))
    at, roles = found[separator]
    if roles < fewest_roles:
        raise NotAisError(f"{file.name} has no header.")
    if roles < 3 and any(re.match(OLD_DANISH_ROW, line) for line in lines[:10]):
        separator, names, at = ";", list(OLD_DANISH_HEADER), -1
    elif roles < 3 and _is_data(first := split_line(lines[0], separator)):
        names, at = [f"column {number + 1}" for number in range(len(first))], -1
    else:
        names = split_line(lines[at].lstrip("# "), separator)
    limits.check_columns(file.name, len(names))
    body = [split_line(line, separator) for line in lines[at + 1 :] if line.strip()]
    if (
        lines[at].startswith('"')
        and all(len(row) == len(names) + 1 and row[-1] for row in body[:9])
        and body
    ):
        names.insert(0, "")  # R leaves the row names out of the header
    comma = separator != "," and any(re.fullmatch(r"-?\d+,\d+", f) for row in body[:9] for f in row)
    dialect = _Dialect(distinct_names(_fitted(names, body)), separator, comma)
    skip = sum(len(line) + 1 for line in raw[: at + 1])

    def chunks(
        columns: Sequence[str], numeric: Collection[str], repeated: Sequence[str] = ()
    ) -> Iterator[PendingChunk]:
        parse = partial(dialect.parse, columns=columns, numeric=numeric, repeated=repeated)
        return (partial(parse, block) for block in file.blocks(skip))

    return Table(file.name, dialect.header, chunks, chunks)


def _is_data(fields: list[str]) -> bool:
    """Whether a row has coordinates, which no header has."""
    return sum(bool(re.fullmatch(r"-?\d+[.,]\d+", field.strip())) for field in fields) >= 2


def _fitted(names: list[str], body: list[list[str]]) -> list[str]:
    """The header, allowing for a separator that ends only it, or only the rows."""
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if width < len(names) and not any(names[width:]):
        return names[:width]
    if width > len(names) and not any(any(row[len(names) :]) for row in body if len(row) == width):
        return names + [""] * (width - len(names))
    return names
