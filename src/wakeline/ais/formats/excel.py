"""Excel and OpenDocument workbooks: every sheet that has a header of AIS columns."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import fastexcel
import polars as pl

from wakeline.ais import limits
from wakeline.ais.formats.frames import lazy_table
from wakeline.ais.schema.columns import find_columns, find_header, lists_particulars
from wakeline.ais.table import EmptyError, Table, distinct_names
from wakeline.errors import WakelineError

_ROLES_OF_POSITIONS = 4  # an id, a time and two coordinates


def sheet_tables(title: str, path: Path, chosen: Mapping[str, str]) -> Iterator[Table]:
    try:
        if zipfile.is_zipfile(path):
            _check_extent(title, path)
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {
            name: pl.DataFrame(book.load_sheet(name, header_row=None, dtypes="string"))
            for name in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        raise WakelineError(
            f"{title} is a damaged or protected workbook; save it as CSV."
        ) from error
    headers = {
        name: find_header(([cell or "" for cell in row] for row in cells.iter_rows()), chosen)
        for name, cells in sheets.items()
        if len(cells)
    }
    if not headers:
        raise EmptyError(f"{title} is empty.")
    # If no sheet has positions, the likeliest one is refused with what it lacks.
    enough = min(_ROLES_OF_POSITIONS, max(roles for _, roles in headers.values()))
    for name, (at, roles) in headers.items():
        header = distinct_names(sheets[name].row(at))
        if roles >= enough or lists_particulars(find_columns(header, chosen)):
            rows = sheets[name].slice(at + 1)
            rows.columns = list(header)
            yield lazy_table(f"{title} (sheet {name})", rows.lazy())


def _check_extent(title: str, path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(path) as book:
        for name in book.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            letters, rows = set[bytes](), 0
            with book.open(name) as sheet:
                while block := sheet.read(2**22):
                    letters.update(re.findall(rb' r="([A-Z]{1,3})\d+"[^>/]*>', block))
                    rows = max([rows, *map(int, re.findall(rb'row r="(\d+)"[^>/]*><', block))])
            last = max(letters, key=lambda column: (len(column), column), default=b"")
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
            limits.check_columns(title, columns)
            if columns * rows > limits.SHEET_CELLS:
                raise WakelineError(
                    f"{title} has a sheet past the limit of {limits.SHEET_CELLS:,} cells; "
                    "save the AIS columns as CSV."
                )
