"""Raw NMEA logs as tables."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from wakeline.ais.files import File
from wakeline.ais.formats.nmea.assembly import Assembler, Messages
from wakeline.ais.formats.nmea.habits import Habits, infer_habits
from wakeline.ais.formats.nmea.reports import MEASURES, PARTICULARS, decode, sort_messages
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.ais.tally import NO_TIME

_HEADER = ("nmea_type", "mmsi", "time", *MEASURES, *PARTICULARS)
_FEWEST_BYTES, _MOST_BYTES = 2**18, 2**22  # read at a time, whatever the size of the blocks
_HELD_ROWS = 200_000  # of static reports that may wait for the first position


def nmea_table(file: File) -> Table:
    return log_table(file.name, file.blocks)


def log_table(name: str, blocks: Callable[[], Iterator[bytes]]) -> Table:
    """The log whose text `blocks` gives in whole lines. It is gone through once for its habits."""

    def messages_of(assembler: Assembler) -> Iterator[Messages]:
        piece = b""
        for block in blocks():
            start = 0
            while start < len(block):
                end = block.find(b"\n", start + _MOST_BYTES) + 1 or len(block)
                piece, start = piece + block[start:end], end
                if len(piece) >= _FEWEST_BYTES:
                    yield assembler.feed(piece)
                    piece = b""
        yield assembler.finish(piece)

    known: list[Habits] = []

    def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        known[:] = known or [infer_habits(name, messages_of)]
        habits = known[0]
        found = messages_of(Assembler(habits.sources, habits.worst_tag_sum))
        loads = (partial(chunk_of, messages, habits, columns) for messages in found)
        # The layout is worked out from the first chunk, so that one runs on to a position.
        frames, skipped = list[pl.DataFrame](), Counter[str]()
        for messages in found:
            chunk = chunk_of(messages, habits, list({*columns, "lon"}))
            frames, skipped = [*frames, chunk.frame], skipped + chunk.skipped
            if chunk.frame["lon"].count() or sum(map(len, frames)) > _HELD_ROWS:
                break
        yield partial(Chunk, pl.concat(frames).select(columns), skipped, habits.notes)
        yield from loads

    return Table(name, _HEADER, chunks)


def chunk_of(messages: Messages, habits: Habits, columns: Sequence[str]) -> Chunk:
    """The messages as rows. Static reports are of use even without a time."""
    usable, positions, skipped = sort_messages(messages)
    times = pl.repeat(
        None, len(usable), dtype=pl.String if habits.dated else pl.Float64, eager=True
    )
    for stamps in filter(None, map(messages.stamps.get, habits.sources)):
        if habits.dated and stamps.text is not None:
            times = times.fill_null(stamps.text)
        times = times.fill_null(pl.Series(stamps.seconds, nan_to_null=True).cast(times.dtype))
    untimed = positions & times.is_null().to_numpy()
    skipped += messages.skipped + Counter({NO_TIME: int(untimed.sum())})
    rows = np.flatnonzero(usable & ~untimed)
    frame = decode(messages, rows, columns).with_columns(time=times.gather(rows))
    return Chunk(frame.select(columns), skipped)
