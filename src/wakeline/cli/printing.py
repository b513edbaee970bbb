"""Results go to stdout or a file; progress, notes and errors go to stderr."""

import io
import logging
import re
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from wakeline.atomic import check_model_path, check_page_path

if TYPE_CHECKING:
    import polars as pl

# Names come from the input, so nothing in them may be taken for markup.
console = Console(markup=False, emoji=False, highlight=False)

_ROWS_SHOWN = 20
_DECIMALS = {"lon": 5, "lat": 5, "confidence": 2, "score": 2, "length_m": 0, "width_m": 0}
_CLEAR_LINE = "\r\x1b[K"


def _table_path(path: Path | None) -> Path | None:
    from wakeline.output.tables import check_table_path

    return None if path is None else check_table_path(path)


Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A .csv, .parquet, .geojson or .gpkg file. Without it, a summary is printed.",
        callback=_table_path,
    ),
]


SavedFile = Annotated[
    Path, typer.Option("--output", "-o", help="The file to write.", callback=check_model_path)
]


PagePath = Annotated[
    Path, typer.Option("--output", "-o", help="The page to write.", callback=check_page_path)
]


def tolerate_any_text() -> None:
    """A letter that the console lacks becomes one `?`, which keeps a table's columns in line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Python's stderr escapes such letters already
        sys.stdout.reconfigure(errors="replace")


def say(text: str) -> None:
    """A line on stderr, in place of any progress shown there."""
    print((_CLEAR_LINE if sys.stderr.isatty() else "") + _printable(text), file=sys.stderr)


class StderrHandler(logging.Handler):
    """Progress overwrites itself on a terminal, and stays out of log files."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "wakeline.progress":
            say(record.getMessage())
        elif sys.stderr.isatty():
            text = _printable(record.getMessage())[1 - console.width :]
            print(f"{_CLEAR_LINE}{text}\r", end="", file=sys.stderr, flush=True)


def show_table(
    frame: pl.DataFrame,
    title: str | None = None,
    rows: int = _ROWS_SHOWN,
    total: int | None = None,
) -> None:
    """Print the first rows, and say how many more there are."""
    from rich import box
    from rich.table import Table

    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=0)
    shown = [
        [_cell(name, value) for name, value in row.items()] for row in frame.head(rows).to_dicts()
    ]
    for at, (name, dtype) in enumerate(frame.schema.items()):
        # A cut-off number or time misleads, so only long text wraps.
        words = [name, *(word for row in shown for word in _unbroken(row[at]))]
        table.add_column(
            name,
            justify="right" if dtype.is_numeric() else "left",
            min_width=max(map(len, words)),
            overflow="fold",
        )
    for row in shown:
        table.add_row(*row)
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    narrowest = sum((column.min_width or 0) + 1 for column in table.columns) + 1
    wide = Console(markup=False, emoji=False, highlight=False, width=max(console.width, narrowest))
    with wide.capture() as capture:
        wide.print(table)
    print(*filter(None, map(str.rstrip, capture.get().splitlines())), sep="\n")
    if (more := (len(frame) if total is None else total) - len(shown)) > 0:
        console.print(f"... and {more:,} more rows.")
    print()


def deliver(
    table: pl.DataFrame | Iterable[pl.DataFrame], output: Path | None, title: str | None = None
) -> None:
    """Write the table, which may come in pieces, or without a path print its first rows."""
    import polars as pl

    from wakeline.output.tables import write_table

    if output is not None:
        write_table(table, output)
        say(f"Wrote {output}")
        return
    heads, total = [], 0
    for frame in [table] if isinstance(table, pl.DataFrame) else table:
        if total < _ROWS_SHOWN:
            heads.append(frame.head(_ROWS_SHOWN))
        total += len(frame)
    show_table(pl.concat(heads), title, total=total)


def _unbroken(cell: str) -> list[str]:
    return [cell] if len(cell) <= 20 else [word[:20] for word in cell.split()]


def _cell(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return f"{value:.{_DECIMALS[name]}f}" if name in _DECIMALS else str(round(value, 3))
    return _printable(str(value))


def _printable(text: str) -> str:
    """Without the control characters through which a file could drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
