"""NMEA sentences inside records, handed to the NMEA reader as a log with tag blocks."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import polars as pl

from wakeline.ais.formats.json.keys import TIME, subject
from wakeline.ais.schema.numbers import as_text
from wakeline.ais.schema.times import Clock
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.ais.tally import OTHER_MESSAGE
from wakeline.errors import WakelineError

SENTENCE = r"[!$][A-Z][A-Z0-9]VD[MO],"
# AIS-catcher's times, best first: when it replays a log, only `toa` is the time of arrival.
_ARRIVAL = ("toa", "rxuxtime", "rxtime")


def sentence_table(records: Table) -> Table | None:
    """The messages in the first column that holds sentences, if any does."""
    if (column := _sentence_column(records)) is None:
        return None
    from wakeline.ais.formats.nmea import log_table  # late, as every CSV comes by this module

    clocks = [name for clock in _ARRIVAL for name in records.header if _key(name) == clock]
    clocks = clocks or [name for name in records.header if subject(_key(name)) & TIME]
    clocks = [name for name in clocks if name != column]

    lost = Counter[str]()  # records without a sentence, once all have been gone through

    def blocks() -> Iterator[bytes]:
        nonlocal lost
        skipped = Counter[str]()
        for load in records.chunks([column, *clocks], ()):
            chunk = load()
            frame = chunk.frame.filter(as_text(chunk.frame[column]).str.contains(SENTENCE))
            skipped += chunk.skipped + Counter({OTHER_MESSAGE: len(chunk.frame) - len(frame)})
            if len(frame):
                yield _log(frame, column, clocks)
        lost = skipped

    def chunks(names: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        load = None
        for load in log.chunks(names, numeric):
            yield load
        if load is not None and lost:
            yield partial(Chunk, load().frame.clear(), lost)

    log = log_table(records.name, blocks)
    return replace(log, chunks=chunks)


def _key(name: str) -> str:
    return name.rpartition(".")[2]


def _sentence_column(records: Table) -> str | None:
    # Any JSON at all comes here. If it is AIS, trouble with it shows again when it is read.
    with suppress(WakelineError):
        for load in records.chunks(records.header, ()):
            for column in load().frame:
                if column.dtype == pl.String and column.str.contains(SENTENCE).any():
                    return column.name
    return None


def _log(frame: pl.DataFrame, column: str, clocks: Sequence[str]) -> bytes:
    seconds = pl.repeat(None, len(frame), dtype=pl.Float64, eager=True)
    for name in clocks:
        seconds = seconds.fill_null(pl.Series(Clock((name,)).seconds(frame), nan_to_null=True))
    rows = pl.DataFrame({"line": frame[column].str.extract_all(r"[^\r\n]+"), "time": seconds})
    line = pl.col("line").str.strip_chars()
    tag = pl.format("\\c:{}", pl.col("time").cast(pl.String))
    # A sentence's own tag block keeps its time. One without a time makes way for the record's.
    tagged = pl.concat_str(tag, pl.lit("\\"), line.str.replace(r"^\\[^\\]*\\", ""))
    log = pl.when(line.str.contains(r"^\\(?:[^\\]*,)?c:\d")).then(line).otherwise(tagged)
    text = rows.explode("line").select(log.fill_null(line).str.join("\n")).item()
    return f"{text}\n".encode()
