"""Raw NMEA logs, decoded by pyais."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl
from pyais.bit_vector import bit_vector
from pyais.exceptions import AISBaseException
from pyais.messages import MSG_CLASS

from wakeline.ais.files import File
from wakeline.ais.formats.sentences import Assembler, Message
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.ais.tally import INCOMPLETE, OTHER_MESSAGE, REASONS, DropReason
from wakeline.errors import WakelineError

_SCHEMA = pl.Schema(
    {"nmea_type": pl.Int64(), "mmsi": pl.Int64(), "time": pl.String()}
    | dict.fromkeys(("lon", "lat", "sog", "cog", "heading"), pl.Float64())
    | dict.fromkeys(("nav_status", "ship_type", "imo", "length"), pl.Int64())
    | dict.fromkeys(("name", "call_sign"), pl.String())
)
# The bits up to the last field that is used. pyais decodes shorter messages into nonsense.
_BITS = {1: 137, 2: 137, 3: 137, 5: 258, 18: 133, 19: 289, 24: 150, 27: 94}
_NOT_SHIPS = (4, 9, 11, 21)


def nmea_table(file: File) -> Table:
    return log_table(file.name, file.blocks)


def log_table(name: str, blocks: Callable[[], Iterator[bytes]]) -> Table:
    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        assembler, rows, timed = Assembler(), 0, 0
        for block in blocks():
            decoded = (
                _row(message, assembler) for message in assembler.messages(block.splitlines())
            )
            frame = pl.DataFrame(list(filter(None, decoded)), _SCHEMA, orient="row")
            rows, timed = rows + len(frame), timed + frame["time"].count()
            if 2 * timed < rows:
                raise WakelineError(
                    f"{name}: {rows - timed:,} of the first {rows:,} messages have no time. "
                    "Time stamps are needed, as AIS carries no date; log them with tag blocks "
                    "(\\c:) or an epoch after each sentence."
                )
            yield partial(Chunk, frame.select(columns), assembler.take_skipped())
        assembler.finish()
        yield partial(Chunk, _SCHEMA.to_frame().select(columns), assembler.take_skipped())

    return Table(name, tuple(_SCHEMA), chunks)


def _row(message: Message, assembler: Assembler) -> tuple[Any, ...] | None:
    payload = message.payload
    kind = payload[0] - 48 if payload else 1
    if kind not in _BITS:
        assembler.skip(REASONS[DropReason.NOT_A_SHIP] if kind in _NOT_SHIPS else OTHER_MESSAGE)
        return None
    if 6 * len(payload) - message.fill_bits < _BITS[kind]:
        assembler.skip(INCOMPLETE)
        return None
    try:
        report: Any = MSG_CLASS[kind].from_vector(bit_vector(payload, message.fill_bits))
    except AISBaseException:
        assembler.skip(OTHER_MESSAGE)
        return None
    field = partial(getattr, report)
    sog, cog = field("speed", None), field("course", None)
    if kind == 27 and sog == 63:
        sog = None
    length = (field("to_bow", 0) or 0) + (field("to_stern", 0) or 0)
    return (
        *(kind, report.mmsi, message.time, field("lon", None), field("lat", None), sog, cog),
        *(field("heading", None), field("status", None), field("ship_type", None)),
        *(field("imo", None), length, field("shipname", None), field("callsign", None)),
    )
