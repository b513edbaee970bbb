"""Making a block of delimited text safe to parse: one bad line must not spoil the others."""

import csv
import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints, kernel

Words = NDArray[np.uint64]

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ONE = np.uint64(1)
_MOST_LINES_IN_A_CELL = 20


@dataclass(frozen=True)
class Lines:
    text: bytes  # every line has the right number of fields, properly quoted
    quoted: bool
    ragged: int  # lines left out


def regular_lines(block: bytes, separator: str, width: int) -> Lines:
    if not block.endswith(b"\n"):
        block += b"\n"
    data = np.frombuffer(block, np.uint8)
    separators, newlines = _bits(data == ord(separator)), _bits(data == _NEWLINE)
    quoted = b'"' in block
    quotes = _bits(data == _QUOTE) if quoted else np.zeros_like(newlines)
    # Odd stretches are parted by good lines, which have at least `width` bytes.
    spans = np.empty((len(block) // width + 1, 2), np.int64)
    count = _odd_spans(data, separators, newlines, quotes, ord(separator), width, spans)
    ragged = 0
    if count:
        pieces: list[bytes | memoryview] = []
        done, view = 0, memoryview(block)
        for start, end in spans[:count].tolist():
            mended, lost = _mend(block[start:end].decode(errors="replace"), separator, width)
            pieces += view[done:start], mended.encode()
            done, ragged = end, ragged + lost
        block = b"".join([*pieces, view[done:]])
    return Lines(block, quoted, ragged)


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


def _bits(marked: NDArray[np.bool_]) -> Words:
    """A bit for each byte of the block, so that 64 can be counted at once."""
    packed = np.packbits(marked, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


@kernel
def _ones(word: np.uint64) -> int:
    count = 0
    while word:  # compiles to one instruction
        word &= word - _ONE
        count += 1
    return count


@kernel
def _quoted_width(data: NDArray[np.uint8], start: int, end: int, separator: int) -> int:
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
                fields = _quoted_width(data, start, end - 1, separator)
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
