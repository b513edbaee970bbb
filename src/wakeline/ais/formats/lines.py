"""Making a block of delimited text safe to parse: one bad line must not spoil the others."""

import csv
import io
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.interning import Interner, Keys, Numbers
from wakeline.compiled import Ints, Mask, kernel

Words = NDArray[np.uint64]

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ONE = np.uint64(1)
_MOST_LINES_IN_A_CELL = 20
_CACHED_BYTES = 2**18
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Marks(NamedTuple):
    """A bit for each byte of a block, so that 64 can be counted at once."""

    separators: Words
    newlines: Words
    quotes: Words

    @classmethod
    def of(cls, text: bytes, separator: str) -> Self:
        data = np.frombuffer(text, np.uint8)
        marks = np.zeros((3, (len(data) + 63) // 64), "<u8")
        sought = (ord(separator), _NEWLINE, _QUOTE)[: 2 + (b'"' in text)]
        for at in range(0, len(data), _CACHED_BYTES):
            for bits, byte in zip(marks.view(np.uint8), sought, strict=False):
                packed = np.packbits(data[at : at + _CACHED_BYTES] == byte, bitorder="little")
                bits[at // 8 : at // 8 + len(packed)] = packed
        return cls(*marks)


@dataclass(frozen=True)
class RegularLines:
    text: bytes  # every line has the right number of fields, properly quoted
    marks: _Marks
    ragged: int  # lines left out

    @property
    def quoted(self) -> bool:
        return bool(self.marks.quotes.any())

    def distinct(self, fields: Mask) -> tuple[bytes, Numbers]:
        """The first line with each combination of these fields, and every line's among them.

        Most of a line is a ship's particulars, said over and over. This spares parsing them.
        """
        lines = int(np.bitwise_count(self.marks.newlines).sum())
        keys, starts = np.empty(lines, np.uint64), np.empty(lines + 1, np.int64)
        padded = self.text.ljust(8)
        octets = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
        edges = np.diff(fields, prepend=False, append=False)
        _hash_fields(octets, *self.marks, fields, edges[1:], keys, starts)
        numbers, firsts = Interner().number(keys)
        chosen = np.empty((starts[firsts + 1] - starts[firsts]).sum(), np.uint8)
        _copy_lines(np.frombuffer(self.text, np.uint8), starts, firsts, chosen)
        return chosen.tobytes(), numbers


def regular_lines(block: bytes, separator: str, width: int) -> RegularLines:
    if not block.endswith(b"\n"):
        block += b"\n"
    marks = _Marks.of(block, separator)
    # Odd stretches are parted by good lines, which have at least `width` bytes.
    spans = np.empty((len(block) // width + 1, 2), np.int64)
    count = _odd_spans(np.frombuffer(block, np.uint8), *marks, ord(separator), width, spans)
    if not count:
        return RegularLines(block, marks, 0)
    pieces: list[bytes | memoryview] = []
    done, ragged, view = 0, 0, memoryview(block)
    for start, end in spans[:count].tolist():
        mended, lost = _mend(block[start:end].decode(errors="replace"), separator, width)
        pieces += view[done:start], mended.encode()
        done, ragged = end, ragged + lost
    block = b"".join([*pieces, view[done:]])
    return RegularLines(block, _Marks.of(block, separator), ragged)


def split_line(line: str, separator: str, *, strict: bool = False) -> list[str]:
    """The fields of one row; none if it cannot be split."""
    try:
        return next(
            csv.reader([line], delimiter=separator, skipinitialspace=True, strict=strict), []
        )
    except csv.Error:
        return []


def _mend(text: str, separator: str, width: int) -> tuple[str, int]:
    """Rewrite rows with stray quotes or a line break in a cell, and count those beyond help."""
    filler = f" \t\r\0\x1a{separator}"
    lines = [line for line in text.split("\n") if line.strip(filler)]
    if '"' not in text:
        return "", len(lines)
    mended = io.StringIO()
    writer = csv.writer(mended, delimiter=separator, lineterminator="\n")
    at = lost = 0
    while at < len(lines):
        fields, used = _next_row(lines[at : at + _MOST_LINES_IN_A_CELL], separator, width)
        if fields:
            writer.writerow(fields)
        at, lost = at + used, lost + (not fields)
    return mended.getvalue(), lost


def _next_row(lines: list[str], separator: str, width: int) -> tuple[list[str], int]:
    """The row that the lines begin with, if it has `width` fields, and how many lines it takes."""
    lines = [line.rstrip("\r") for line in lines]
    if lines[0].count('"') % 2:
        for used, line in enumerate(lines[1:], 2):
            if line.count(separator) >= width - 1 <= lines[0].count(separator):
                break  # two rows, each with a stray quote
            if len(fields := split_line(" ".join(lines[:used]), separator, strict=True)) == width:
                return fields, used
    for fields in (split_line(lines[0], separator), lines[0].split(separator)):
        if len(fields) == width:
            return fields, 1
    return [], 1


@kernel
def _ones(word: np.uint64) -> int:
    count = 0
    while word:  # compiles to one instruction
        word &= word - _ONE
        count += 1
    return count


@kernel
def _quoted_width(data: NDArray[np.uint8], start: int | np.int64, end: int, separator: int) -> int:
    """The number of fields in a line with quotes, or -1 if a quote is out of place."""
    if data[end - 1] == _RETURN:
        end -= 1
    fields, inside = 1, False
    for i in range(start, end):
        if data[i] == _QUOTE:
            outer = i + 1 if inside else i - 1
            if start <= outer < end and data[outer] != separator and data[outer] != _QUOTE:
                return -1
            inside = not inside
        elif data[i] == separator and not inside:
            fields += 1
    return -1 if inside else fields


@kernel
def _odd_spans(
    data: NDArray[np.uint8],
    separators: Words,
    newlines: Words,
    quotes: Words,
    separator: int,
    width: int,
    spans: Ints,
) -> int:
    """Fill `spans` with the stretches of lines that lack `width` proper fields; return how many."""
    count = start = 0
    fields, quoted = 1, False
    for w in range(len(newlines)):
        marks, ends, quoting = separators[w], newlines[w], quotes[w]
        while ends:
            line = ends ^ (ends - _ONE)  # the bits up to the first newline
            end = 64 * w + _ones(line)
            fields += _ones(marks & line)
            if quoted or quoting & line:
                fields = _quoted_width(data, np.int64(start), end - 1, separator)
            if fields != width:
                if count == 0 or spans[count - 1, 1] != start:
                    spans[count, 0] = start
                    count += 1
                spans[count - 1, 1] = end
            marks, ends, quoting = marks & ~line, ends & ~line, quoting & ~line
            start, fields, quoted = end, 1, False
        fields += _ones(marks)
        quoted = quoted or quoting != 0
    return count


@kernel
def _hash_fields(
    octets: Words,
    separators: Words,
    newlines: Words,
    quotes: Words,
    chosen: Mask,
    edge: Mask,
    keys: Keys,
    starts: Ints,
) -> None:
    """Hash each line's `chosen` fields, a run at a time. `edge` marks where a run starts or ends.

    `octets` are the eight bytes from each offset on.
    """
    line = field = start = starts[0] = 0
    key = inside = np.uint64(0)
    for w in range(len(newlines)):
        ends = separators[w] | newlines[w]
        if inside or quotes[w]:
            quoted = quotes[w]
            for shift in (1, 2, 4, 8, 16, 32):  # the parity of the quotes so far
                quoted ^= quoted << np.uint64(shift)
            quoted ^= np.uint64(0) - inside
            ends, inside = ends & ~quoted, quoted >> np.uint64(63)
        while ends:
            end = 64 * w + _ones(ends ^ (ends - _ONE))  # just past the field's separator
            ends &= ends - _ONE
            if edge[field]:
                for at in range(start, end if chosen[field] else start, 8):
                    # The last bytes of a run are read backwards from its end.
                    size = min(end - at, 8)
                    early = min(8 - size, at)
                    octet = octets[at - early] << np.uint64(64 - 8 * (early + size))
                    key = (key ^ (octet >> np.uint64(64 - 8 * size))) * _MIXER
                    key ^= key >> np.uint64(29)
                start = end
            field += 1
            if field == len(chosen):
                keys[line], starts[line + 1] = key * _MIXER, end
                line, field, start, key = line + 1, 0, end, np.uint64(0)


@kernel
def _copy_lines(data: NDArray[np.uint8], starts: Ints, lines: Ints, out: NDArray[np.uint8]) -> None:
    filled = 0
    for line in lines:
        source, target = data[starts[line] : starts[line + 1]], out[filled:]
        for i in range(len(source)):
            target[i] = source[i]
        filled += len(source)
