"""JSON Lines. Polars reads the lines that hold one record, and Python unpacks the odd others."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from wakeline.ais.formats.json.records import DECODER, Outer, Record, Unpacker
from wakeline.ais.formats.json.shape import Shape
from wakeline.ais.tally import MALFORMED

# What a logger or an MQTT client puts before each object: a time, or the topic.
_PREFIX = re.compile(r'(?:\[([^\]{",]+)\]|([^\[{",;|]+?)):?[ \t]+(?=\{\s*")')
_ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":"))


def value_on(line: str) -> Any:
    """The object or array that a line holds, or None."""
    line = line.strip()
    prefix = _PREFIX.match(line[:200])
    try:
        value = DECODER.decode(line[prefix.end() if prefix else 0 :])
    except ValueError, RecursionError:
        return None
    if prefix:
        text = prefix[1] or prefix[2]
        value.setdefault("received" if text[0].isdigit() else "topic", text)
    return value if type(value) in (dict, list) else None


def records_on(line: str, unpacker: Unpacker) -> Iterator[Record]:
    if (value := value_on(line)) is not None:
        yield from unpacker.records(value, Outer())
    elif line.strip():
        # A writer that was stopped before the line's end leaves two records on one line.
        parts = [value_on(part) for part in re.split(r"(?<=\})\s*(?=\{)", line)]
        yield from unpacker.records(parts if all(parts) else None, Outer())


def split(block: bytes) -> pl.Series:
    try:
        return pl.read_lines(block).to_series()
    except pl.exceptions.PolarsError:  # a stray byte
        return pl.Series(block.decode(errors="replace").split("\n"))


def encoded(records: Iterable[Record | str], unpacker: Unpacker) -> Iterator[str]:
    """Records as lines. Text is lines already."""
    for record in records:
        try:
            yield record if isinstance(record, str) else _ENCODER.encode(record)
        except ValueError:  # a number too large for a float
            unpacker.skipped[MALFORMED] += 1


def one_record_a_line(block: bytes, shape: Shape, unpacker: Unpacker) -> bytes:
    """The block with every line that does not fit the shape unpacked, or dropped and counted."""
    lines = split(block)
    odd = (~shape.fits(lines)).arg_true()
    unpacked = ["\n".join(encoded(records_on(line, unpacker), unpacker)) for line in lines[odd]]
    return str(lines.scatter(odd, pl.Series(unpacked, dtype=pl.String)).str.join("\n")[0]).encode()
