"""Records as a table. All of them are looked at first, since any may bring a new key."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, repeat

import polars as pl

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.formats.json import lines
from wakeline.ais.formats.json.columns import Columns
from wakeline.ais.formats.json.keys import LATITUDE, REPORT, subject
from wakeline.ais.formats.json.records import Record, Unpacker
from wakeline.ais.formats.json.shape import Shape
from wakeline.ais.table import Chunk, EmptyError, NotAisError, PendingChunk, Table
from wakeline.ais.tally import OTHER_MESSAGE, by_reason
from wakeline.errors import WakelineError

_FIRST_BYTES, _CHUNK_BYTES = 2**20, 16 * 2**20
_FIRST_LESSON = 8  # lines that Python parses before the rest are tried again
_WGS84 = r"(?i)(?:CRS:?84h?|\b4326|\b4979|WGS ?84)$"


class SchemaInference:
    """What a file's records hold."""

    def __init__(self, name: str) -> None:
        self.name, self.shape, self.unpacker = name, Shape(), Unpacker()
        self._keys = 0

    def learn(self, records: Iterable[Record | str]) -> None:
        for record in records:
            self._keys += 0 if isinstance(record, str) else self.shape.learn(record)
            if self._keys > limits.COLUMNS:
                if not any(subject(name) & REPORT for name in Columns(self.shape).names):
                    raise NotAisError(f"{self.name} holds no MMSI or position.")
                limits.check_columns(self.name, self._keys)

    def learn_lines(self, block: bytes) -> bool:
        """Returns whether every line of the block is one record, as it stands."""
        odd = unseen = self._odd(lines.split(block))
        lesson = _FIRST_LESSON
        while len(unseen):
            for line in unseen[:lesson]:
                self.learn(lines.records_on(line, self.unpacker))
            unseen, lesson = self._odd(unseen[lesson:]), 2 * lesson
        return self._odd(odd).is_empty()

    def columns(self) -> Columns:
        columns, met = Columns(self.shape), self.unpacker
        if not columns.names:
            if met.complaint is not None:
                raise error_answer(self.name, met.complaint)
            if +met.skipped:
                raise WakelineError(f"{self.name} has no readable row ({by_reason(met.skipped)}).")
            raise EmptyError(f"{self.name} holds no records.")
        if columns.is_feature and not columns.has_points:
            shapes = (self.shape.members or {})["geometry"].members
            if shapes or not any(subject(name) == LATITUDE for name in columns.names):
                raise NotAisError(f"{self.name} is GeoJSON without points; give AIS positions.")
        for crs in sorted(met.reference_systems):
            if not re.search(_WGS84, crs):
                raise WakelineError(
                    f"{self.name} has its coordinates in {crs}; save it in WGS 84 (EPSG:4326)."
                )
        return columns

    def _odd(self, texts: pl.Series) -> pl.Series:
        return texts.filter(~self.shape.fits(texts)) if len(texts) else texts


def error_answer(name: str, complaint: str) -> WakelineError:
    said = f" ({' '.join(complaint.split())})" if complaint else ""
    return WakelineError(f"{name} is an error answer{said} and not data; download it again.")


def lines_table(file: File, inference: SchemaInference, plain_blocks: Sequence[bool]) -> Table:
    columns = inference.columns()

    def parse(block: bytes, is_plain: bool, names: Sequence[str]) -> Chunk:
        if is_plain:
            with suppress(pl.exceptions.PolarsError):
                return _chunk(columns.read(block, names), Counter())
        # A line can fit the shape and yet be no JSON. No line fits an empty shape.
        for shape in (inference.shape, Shape()):
            unpacker = Unpacker()
            with suppress(pl.exceptions.PolarsError):
                frame = columns.read(lines.one_record_a_line(block, shape, unpacker), names)
                return _chunk(frame, unpacker.skipped)
        raise _unreadable(file.name)

    def chunks(names: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        # A file that is still being written has more blocks by now.
        for block, is_plain in zip(file.blocks(), chain(plain_blocks, repeat(False)), strict=False):
            yield partial(parse, block, is_plain, names)

    return Table(file.name, columns.names, chunks)


def records_table(
    inference: SchemaInference, records: Callable[[Unpacker], Iterator[Record | str]]
) -> Table:
    columns = inference.columns()

    def parse(block: bytes, names: Sequence[str], skipped: Counter[str]) -> Chunk:
        try:
            return _chunk(columns.read(block, names), skipped)
        except pl.exceptions.PolarsError as error:
            raise _unreadable(inference.name) from error

    def chunks(names: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
        unpacker, block, size = Unpacker(), bytearray(), _FIRST_BYTES
        for line in lines.encoded(records(unpacker), unpacker):
            block += f"{line}\n".encode()
            if len(block) > size:
                yield partial(parse, bytes(block), names, Counter[str]())
                block, size = bytearray(), _CHUNK_BYTES
        yield partial(parse, bytes(block), names, unpacker.skipped)

    return Table(inference.name, columns.names, chunks)


def _chunk(frame: pl.DataFrame, skipped: Counter[str]) -> Chunk:
    """Records with none of the keys asked for, such as heartbeats, are other messages."""
    rows = len(frame)
    if all(column.has_nulls() for column in frame):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    return Chunk(frame, skipped + Counter({OTHER_MESSAGE: rows - len(frame)}))


def _unreadable(name: str) -> WakelineError:
    return WakelineError(
        f"{name} is damaged, or one key holds both objects and text; download it again, or save "
        "it as CSV or Parquet."
    )
