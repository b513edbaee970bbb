"""Each file format as a `Table`. What a file is follows from its content, not its name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.table import EmptyError, NotAisError, Table
from wakeline.errors import WakelineError

_SENTENCE = re.compile(rb"![A-Z][A-Z0-9]VD[MO],")
GEOPACKAGE = rb"(?s)SQLite format 3.{53}GP"
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_UNREAD = {
    rb"7z\xbc\xaf|Rar!|\x04\x22\x4d\x18": "is a 7z, RAR or LZ4 archive; unpack it first",
    rb"SQLite format 3|.{8}DUCK": "is a database; save its positions as Parquet",
    rb"\0\0\x27\x0a": "is a shapefile; save it as GeoParquet, GeoJSON or CSV",
    rb"(?:[ -~]\0){4}": "is UTF-16 without a byte-order mark; give --encoding utf-16-le",
    rb"(?:\0[ -~]){4}": "is UTF-16 without a byte-order mark; give --encoding utf-16-be",
}


def tables_in(file: File, chosen: Mapping[str, str]) -> Iterator[Table]:
    """The tables in a file. `chosen` names columns, which helps to find the header."""
    magic = file.magic()
    if file.path and magic.startswith((b"PAR1", b"ARROW1")):
        from wakeline.ais.formats.columnar import feather_table, parquet_table

        yield (parquet_table if magic.startswith(b"PAR1") else feather_table)(file.name, file.path)
    elif file.path and re.match(GEOPACKAGE, magic):
        from wakeline.ais.formats.columnar import located
        from wakeline.ais.formats.geopackage import layers

        yield from (located(*layer) for layer in layers(file.name, file.path))
    elif file.path and magic.startswith(_WORKBOOKS):
        from wakeline.ais.formats.excel import sheet_tables

        yield from sheet_tables(file.name, file.path, chosen)
    else:
        for pattern, problem in _UNREAD.items():
            if re.match(pattern, magic) and not ("UTF" in problem and file.decoder.encoding):
                raise WakelineError(f"{file.name} {problem}.")
        yield from _text_tables(file, chosen)


def _text_tables(file: File, chosen: Mapping[str, str]) -> Iterator[Table]:
    from wakeline.ais.formats.json import is_json, json_tables

    head = file.head()
    if b"\r" in head and b"\n" not in head:  # a spreadsheet's "CSV (Macintosh)"
        file = replace(file, lone_returns=True)
        head = file.head()
    if not head or (head.isspace() and len(head) < limits.LINE_BYTES):
        raise EmptyError(f"{file.name} is empty.")
    if is_json(head):
        yield from json_tables(file, head)
    elif re.match(rb"\s*<[?!\w][^>]*>\s*<", head):
        from wakeline.ais.formats.xml import xml_tables

        yield from xml_tables(file)
    else:
        limits.check_lines(file.name, head)
        yield _line_table(file, head, chosen)


def _line_table(file: File, head: bytes, chosen: Mapping[str, str]) -> Table:
    from wakeline.ais.formats.delimited import delimited_table

    has_sentences = b"!" in head and _SENTENCE.search(head)
    try:
        # A table of positions may well carry the raw sentences in a column.
        return delimited_table(file, head, chosen, fewest_roles=4 if has_sentences else 0)
    except NotAisError:
        if not has_sentences:
            raise
    from wakeline.ais.formats.nmea import nmea_table

    return nmea_table(file)
