"""Each file format as a `Table`. What a file is follows from its content, not its name."""

import codecs
import re
from collections.abc import Iterator, Mapping

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.table import EmptyError, NotAisError, Table

_SENTENCE = re.compile(rb"![A-Z][A-Z0-9]VD[MO],")
_UNREAD = {
    rb"\xff\xfe|\xfe\xff|[ -~]\0[ -~]\0": "is UTF-16 text; save it as UTF-8",
    rb"PK\x03\x04|\x1f\x8b|\x28\xb5\x2f\xfd": "is an archive inside an archive; unpack it first",
    rb"7z\xbc\xaf|Rar!|(?s:.{257})ustar": "is a tar, 7z or RAR archive; unpack it first",
    rb"\xd0\xcf\x11\xe0": "is an old or protected Excel file; save it as .xlsx or CSV",
    rb'\s*\[\s*[{\[]|\s*\{\s*\n|\s*\{\s*"type"\s*:\s*"FeatureCollection"': "is one JSON document; "
    "save it as JSON Lines, CSV or Parquet",
    rb"\s*<(?:!|\?xml|html)": "is a web page or XML; download the data file itself",
}


def tables_in(file: File, chosen: Mapping[str, str]) -> Iterator[Table]:
    """The tables in a file. `chosen` names columns, which helps to find the header."""
    head = file.read(limits.LINE_BYTES + 1)
    text = head.removeprefix(codecs.BOM_UTF8)
    if not text.strip():
        raise EmptyError(f"{file.name} is empty.")
    if head.startswith(b"PAR1"):
        from wakeline.ais.formats.frames import parquet_table

        yield parquet_table(file)
    elif head.startswith(b"PK\3\4") and file.path:
        from wakeline.ais.formats.excel import sheet_tables

        yield from sheet_tables(file.path, chosen)
    elif problem := next((say for magic, say in _UNREAD.items() if re.match(magic, text)), None):
        raise NotAisError(f"{file.name} {problem}.")
    elif b"\r" in head and b"\n" not in head:  # a spreadsheet's "CSV (Macintosh)"
        yield from tables_in(file.with_newlines(), chosen)
    else:
        limits.check_lines(file.name, head)
        yield _text_table(file, head, chosen)


def _text_table(file: File, head: bytes, chosen: Mapping[str, str]) -> Table:
    from wakeline.ais.formats.delimited import delimited_table
    from wakeline.ais.formats.json_lines import json_table

    if re.search(rb'(?m)^(?:\xef\xbb\xbf)?\s*\{\s*"', head[:4096]):
        return json_table(file, head)
    try:
        # A table of positions may well carry the raw sentences in a column.
        return delimited_table(file, head, chosen, fewest_roles=4 if _SENTENCE.search(head) else 0)
    except NotAisError:
        if not _SENTENCE.search(head):
            raise
    from wakeline.ais.formats.nmea import nmea_table

    return nmea_table(file)
