"""What AIS messages say: position reports decoded in columns, and particulars by pyais."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pyais.bit_vector import bit_vector
from pyais.messages import MSG_CLASS

from wakeline.ais.formats.nmea.assembly import Messages
from wakeline.ais.formats.nmea.lines import Bytes, windows
from wakeline.ais.tally import INCOMPLETE, OTHER_MESSAGE, REASONS, DropReason
from wakeline.compiled import Floats, Ints, Mask

PARTICULARS = pl.Schema(
    dict.fromkeys(("ship_type", "imo"), pl.Int64())
    | dict.fromkeys(("call_sign", "name"), pl.String())
    | dict.fromkeys(("length", "beam"), pl.Int64())
    | {"draught": pl.Float64(), "destination": pl.String()}
)
MEASURES = ("lon", "lat", "sog", "cog", "heading", "nav_status")

# By message type: the first bit and the width of each of `MEASURES`.
_LAYOUTS = {
    (1, 2, 3): ((61, 28), (89, 27), (50, 10), (116, 12), (128, 9), (38, 4)),
    (18, 19): ((57, 28), (85, 27), (46, 10), (112, 12), (124, 9)),
    (27,): ((44, 18), (62, 17), (79, 6), (85, 9), None, (40, 4)),
}
_POSITIONS = [kind for kinds in _LAYOUTS for kind in kinds]
_LONG_RANGE = 27
_NOT_SHIPS = (4, 9, 11, 21)
# The bits that a message must have to be of use, and where its ship type lies.
_BITS = {1: 137, 2: 137, 3: 137, 5: 258, 18: 133, 19: 289, 24: 150, 27: 94}
_NAME_BITS = 46
_SHIP_TYPE_BIT = {5: 232, 19: 263, 24: 40}
_BEAM_BITS, _DRAUGHT_BITS = {5: 270, 19: 301, 24: 162}, 302
_PYAIS_FIELDS = (
    *("imo", "callsign", "shipname", "to_bow", "to_stern", "to_port", "to_starboard"),
    *("draught", "destination"),
)
_NEEDED_BITS = np.array([_BITS.get(kind, 0) for kind in range(64)])
_HEAD_CHARACTERS = 23  # these hold all of `_LAYOUTS`
_SIX_BITS = np.array([(code - 48 - 8 * (code > 88)) % 64 for code in range(256)], np.uint8)


def sort_messages(messages: Messages) -> tuple[Mask, Mask, Counter[str]]:
    """Which messages are usable, which of those are positions, and why the rest are not."""
    kinds = np.where(messages.ends > messages.starts, _SIX_BITS[messages.text[messages.starts]], 1)
    wanted, stations = _NEEDED_BITS[kinds] > 0, _among(kinds, _NOT_SHIPS)
    # Message 24 has parts A and B, and no others. Part A may end where the name does.
    part = _SIX_BITS[messages.text[messages.starts + 6]] >> 2 & 3
    whole = messages.bits >= np.where((kinds == 24) & (part == 0), _NAME_BITS, _NEEDED_BITS[kinds])
    wanted &= ~(whole & (kinds == 24) & (part > 1))
    reasons = {
        REASONS[DropReason.NOT_A_SHIP]: stations,
        OTHER_MESSAGE: ~(wanted | stations),
        INCOMPLETE: ~whole,
    }
    skipped = Counter({reason: int(lost.sum()) for reason, lost in reasons.items()})
    return wanted & whole, whole & _among(kinds, _POSITIONS), +skipped


def senders(messages: Messages, rows: Ints) -> Ints:
    return _field(_SIX_BITS[windows(messages.text, messages.starts[rows], 7).T], 8, 30)


def decode(messages: Messages, rows: Ints, columns: Collection[str]) -> pl.DataFrame:
    """These usable messages as rows, with at least the named columns, other than the time."""
    heads = _SIX_BITS[windows(messages.text, messages.starts[rows], _HEAD_CHARACTERS).T.copy()]
    kinds = heads[0].astype(np.int64)
    measures = {name: np.full(len(rows), np.nan) for name in MEASURES}
    for alike, layout in _LAYOUTS.items():
        if len(found := np.flatnonzero(_among(kinds, alike))):
            some = heads.take(found, axis=1)
            for name, place in zip(MEASURES, layout, strict=False):
                if place:
                    measures[name][found] = _measure(name, some, *place, _LONG_RANGE in alike)
    frame = pl.DataFrame(
        {"nmea_type": kinds, "mmsi": _field(heads, 8, 30), **measures}, nan_to_null=True
    ).cast({"nav_status": pl.Int64})
    if PARTICULARS.keys().isdisjoint(columns):
        return frame
    static = _among(kinds, _SHIP_TYPE_BIT)
    raw, distinct = messages.text.data, dict[tuple[bytes, int], int]()
    spans = (column[rows[static]].tolist() for column in (messages.starts, messages.ends))
    numbers = np.zeros(len(rows), np.int64)
    numbers[static] = [
        distinct.setdefault((bytes(raw[start:end]), bits), len(distinct) + 1)
        for start, end, bits in zip(*spans, messages.bits[rows[static]].tolist(), strict=True)
    ]
    claims = [(None,) * len(PARTICULARS), *(_particulars(*message) for message in distinct)]
    return frame.hstack(pl.DataFrame(claims, PARTICULARS, orient="row")[numbers])


def _among(kinds: NDArray[Any], some: Collection[int]) -> Mask:
    return np.array([kind in some for kind in range(64)]).take(kinds)


def _field(heads: Bytes, first: int, width: int) -> Ints:
    """Some bits of each message. `heads` has a row for each of their characters."""
    value: NDArray[Any] = np.zeros(heads.shape[1], np.int64)
    for character in heads[first // 6 : (first + width + 5) // 6]:
        value <<= 6
        value |= character
    return (value >> (-(first + width) % 6)) & ((1 << width) - 1)


def _measure(name: str, heads: Bytes, first: int, width: int, coarse: bool) -> Floats | Ints:
    value = _field(heads, first, width)
    if name in ("lon", "lat"):
        value -= (value >> (width - 1)) << width
        return ((10_000 if coarse else 10) * value + 3) // 6 / 1e6  # to six decimals
    if name not in ("sog", "cog"):
        return value
    # Message 27 counts in whole units, and has unknown values of its own: 63 and 511.
    return np.where(value == (1 << width) - 1, np.nan, value) if coarse else value / 10


@lru_cache(maxsize=2**16)  # a ship repeats the same message every six minutes
def _particulars(payload: bytes, bits: int) -> tuple[Any, ...]:
    kind, vector = int(_SIX_BITS[payload[0]]), bit_vector(payload, 6 * len(payload) - bits)
    report = MSG_CLASS[kind].from_vector(vector)

    imo, call_sign, name, bow, stern, port, starboard, draught, destination = (
        getattr(report, field, None) or 0 for field in _PYAIS_FIELDS
    )
    # pyais turns the codes that it does not know into 0.
    code = vector.get(_SHIP_TYPE_BIT[kind], 8) if hasattr(report, "ship_type") else 0
    # It also makes nonsense of a number that is cut off.
    beam, draught = (
        (port + starboard) * (bits >= _BEAM_BITS[kind]),
        draught * (bits >= _DRAUGHT_BITS),
    )
    values = code, imo, call_sign, name, bow + stern, beam, draught, destination
    # Text ends at the first @, whatever follows.
    return tuple([(v.partition("@")[0].strip() if type(v) is str else v) or None for v in values])
