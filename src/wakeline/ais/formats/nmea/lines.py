"""Splitting a log into lines, checking their sums, and finding where their fields lie."""

from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import kernel

Bytes = NDArray[np.uint8]
Lines = NDArray[Any]  # of `_LINE`

WIDEST = 96  # bytes that are taken from a field; text must end in as many line feeds

MALFORMED, WRONG_SUM, TAGS_ONLY, AIS, GATEHOUSE, GPS, OTHER = range(7)


class TagSum(IntEnum):
    """How a line's tag blocks are summed, from best to worst."""

    ABSENT = 0
    RIGHT = 1
    ZERO = 2  # wrong, and written *00
    WRONG = 3


# Places are offsets into the text. A shape is a hash that takes all digits for the same.
_PLACES = "start prefix_end body payload payload_end suffix end tag_time tag_time_end"
_HASHES = "prefix_shape suffix_shape source group"
_SMALL = "kind checksum tag_sum part parts fill group_part group_parts"
_LINE = np.dtype(
    [(name, np.int32) for name in f"{_PLACES} {_HASHES}".split()]
    + [(name, np.uint8) for name in _SMALL.split()],
    align=True,
)

_LF, _SPACE, _BANG, _DOLLAR, _STAR, _COMMA, _DASH, _COLON, _BACKSLASH = b"\n !$*,-:\\"
_0, _9, _C, _G, _S, _GROUP = b"09cgsG"
_VD, _VDM, _VDO, _PGHP, _RMC, _ZDA = map(int.from_bytes, b"VD VDM VDO HP, RMC ZDA".split())
_NOT_HEX = 256
_HEX = np.array(
    [int(chr(code), 16) if code in b"0123456789abcdefABCDEF" else _NOT_HEX for code in range(256)]
)
_SHAPE = np.array([_0 if _0 <= code <= _9 else code for code in range(256)])
_ARMOUR = np.array([48 <= code < 88 or 96 <= code < 120 for code in range(256)])
_ENDS_PREFIX = np.array([code in b"!$\\\n" for code in range(256)])
_ENDS_TAG = np.array([code in b",*\\\n" for code in range(256)])
_PRIME = 16_777_619


def split_lines(text: Bytes, worst_tag_sum: TagSum) -> Lines:
    """A record for each line that is not blank."""
    room = len(text) // 32 + 1
    while (count := _split(text, lines := np.zeros(room, _LINE), int(worst_tag_sum))) == room:
        room *= 4
    return lines[:count]


def windows(text: Bytes, starts: NDArray[Any], width: int) -> Bytes:
    """A row of bytes from each start."""
    return np.lib.stride_tricks.sliding_window_view(text, width)[starts]


def strings(text: Bytes, starts: NDArray[Any], ends: NDArray[Any]) -> pl.Series:
    """The text from each start to its end."""
    widths = np.minimum(ends - starts, WIDEST - 1)
    rows = windows(text, starts, widths.max(initial=0) + 1)
    rows[np.arange(len(rows)), widths] = _LF
    if len(rows) and widths.min() < rows.shape[1] - 1:
        rows = rows[np.arange(rows.shape[1]) <= widths[:, None]]
    joined = pl.Series([rows.tobytes().decode(errors="replace")])
    return joined.str.split("\n")[0].head(len(starts))


@kernel
def _split(text: Bytes, lines: Lines, worst_tag_sum: int) -> int:
    count, at = 0, 0
    while count < len(lines):
        while at < len(text) and text[at] <= _SPACE:
            at += 1
        if at == len(text):
            break
        line = lines[count]
        line["start"] = at
        shape, byte = 0, text[at]
        while not _ENDS_PREFIX[byte]:
            shape = (shape + _SHAPE[byte]) * _PRIME
            at += 1
            byte = text[at]
        line["prefix_end"], line["prefix_shape"] = at, shape
        # A line that is only a label for the next hands on its time and station.
        last = lines[max(count - 1, 0)]
        if last["kind"] == TAGS_ONLY or last["kind"] == GATEHOUSE:
            line["source"] = last["source"]
            if not 0 < last["group_parts"] <= last["group_part"]:
                line["tag_time"], line["tag_time_end"] = last["tag_time"], last["tag_time_end"]
        while text[at] == _BACKSLASH:
            at = _read_tags(text, at + 1, line)
        while text[at] <= _SPACE and text[at] != _LF:
            at += 1
        if text[at] == _BANG or text[at] == _DOLLAR:
            at = _read_sentence(text, at + 1, line)
        elif text[at] != _LF:
            line["kind"] = MALFORMED
        line["suffix"], shape = at, 0
        while text[at] != _LF:
            if text[at] == _BANG and line["kind"] >= AIS and text[at + 3] == _VD >> 8:
                break  # the line feed before the next sentence is missing
            shape = (shape + _SHAPE[text[at]]) * _PRIME
            at += 1
        line["end"], line["suffix_shape"] = at, shape
        if line["kind"] != MALFORMED and line["tag_sum"] > worst_tag_sum:
            line["kind"] = WRONG_SUM
        count += 1
    return count


@kernel
def _read_tags(text: Bytes, at: int, line: Any) -> int:
    """From just inside a tag block to just after it."""
    opening, checksum, ungrouped = at, 0, 0
    while True:
        tag, value, digest, first, second, number, separators = at, at, 0, 0, 0, 0, 0
        grouping = False
        byte = text[at]
        while not _ENDS_TAG[byte]:
            checksum ^= byte
            digest = (digest + byte) * _PRIME
            # A group is written g:1-2-id or 1G2:id.
            if _0 <= byte <= _9:
                number = min(10 * number + byte - _0, 255)
            elif value == tag and byte == _GROUP and number:
                grouping, first, number = True, number, 0
            elif value == tag and byte == _COLON:
                value, second, number, digest = at + 1, number, 0, 1
            elif byte == _DASH and text[tag] == _G and separators < 2:
                first, second, number, digest = second, number, 0, 1
                separators += 1
            at += 1
            byte = text[at]
        name = text[tag] if value == tag + 2 else 0
        if name == _C:
            line["tag_time"], line["tag_time_end"] = value, at
        elif name == _S:
            line["source"] = digest
        elif name == _G or grouping:
            line["group"], line["group_part"], line["group_parts"] = digest, first, second
        if byte != _COMMA:
            break
        checksum ^= byte
        if name == _G and tag == opening:  # Norway's logger sums the block before it adds this
            ungrouped = checksum
        at += 1
    if byte == _STAR:
        stated = 0
        at += 1
        while text[at] != _BACKSLASH and text[at] != _LF:
            stated = min(16 * stated + _HEX[text[at]], _NOT_HEX)
            at += 1
        right = stated == checksum or stated == checksum ^ ungrouped
        line["tag_sum"] = max(line["tag_sum"], 1 if right else 3 if stated else 2)
    closed = text[at] == _BACKSLASH
    line["kind"] = TAGS_ONLY if closed else MALFORMED
    return at + closed


@kernel
def _read_sentence(text: Bytes, at: int, line: Any) -> int:
    """From just after the ! or $ to just after the checksum."""
    body, checksum = at, 0
    while text[at] != _STAR and text[at] != _LF:
        checksum ^= text[at]
        at += 1
    line["body"], line["checksum"], line["kind"] = body, checksum, MALFORMED
    stated = 16 * _HEX[text[at + 1]] + _HEX[text[at + 2]]
    if text[at] != _STAR or stated >= _NOT_HEX or at == body:
        return at
    # The three letters after the talker.
    name = (text[body + 2] << 16) + (text[body + 3] << 8) + text[body + 4]
    if stated != checksum:
        line["kind"] = WRONG_SUM
    elif name == _VDM or name == _VDO:  # noqa: SIM109 (a tuple is slow to compile)
        parts, part, fill = text[body + 6] - _0, text[body + 8] - _0, text[at - 1] - _0
        payload = at - 2
        while payload > body and _ARMOUR[text[payload - 1]]:
            payload -= 1
        commas = 0
        for place in range(body, payload):
            commas += text[place] == _COMMA
        placed = text[body + 5] == text[body + 7] == text[body + 9] == _COMMA
        placed &= text[payload - 1] == text[at - 2] == _COMMA
        if placed and commas == 5 and 1 <= part <= parts <= 9 and 0 <= fill <= 5:
            line["kind"], line["part"], line["parts"], line["fill"] = AIS, part, parts, fill
            line["payload"], line["payload_end"] = payload, at - 2
    elif name == _RMC or name == _ZDA:  # noqa: SIM109
        line["kind"] = GPS
    elif name == _PGHP and text[body + 5] == _0 + 1:
        line["kind"] = GATEHOUSE
    elif name >> 8 != _VD:
        line["kind"] = OTHER
    return at + 3
