"""The time of each sentence, by each of the clocks that a log may have."""

import re
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.formats.nmea.lines import AIS, GATEHOUSE, GPS, WRONG_SUM, Bytes, Lines, strings
from wakeline.compiled import Floats, Ints, kernel

HORIZON_LINES = 500  # nothing further from a sentence has a bearing on it
_GATEHOUSE_LINES = 30  # between a Gatehouse line and the sentence it names
_GROUP_LINES = 50  # between one line of a group and the next
_SAME_FIX_LINES = 12  # between the sentences that a GPS writes for one fix
_EPOCHS = (3e8, 4.1e9)  # seconds: 1979 to 2099

_EPOCH = re.compile(rb"(?<![\w.])(?<!MMSI: )\d{10}(?:\d{3}|\d{6}|\d{9}|\.\d+)?(?![\w.])")
_DATE = re.compile(
    rb"(?<![\w.])\d{14}(?:\.\d+)?(?![\d.])|"
    rb"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[-/ ][A-Z][A-Za-z]{2}[-/ ]\d{2,4}|\d{8})"
    rb"(?:[T_,;\t]|,? +)\d\d?[:.-]?\d\d[:.-]?\d\d(?:[.,]\d+)?"
    rb"(?: ?[AaPp][Mm]\b)?(?: ?(?:Z|UTC|[A-Z]{2,3}T|MSK)\b)?(?: ?[+-]\d\d:?\d\d\b|[+-]\d\d\b)?"
)
_TIME_OF_DAY = r"(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d(?:\.\d+)?)"
_RMC = rf"^..RMC,{_TIME_OF_DAY},A,(?:[^,]*,){{6}}(?<day>\d\d)(?<month>\d\d)(?<year>\d\d)\b"
_ZDA = rf"^..ZDA,{_TIME_OF_DAY},(?<day>\d\d?),(?<month>\d\d?),(?<year>\d{{4}}|\d\d)\b"
_FIELDS = ("year", "month", "day", "hour", "minute", "second")


class Source(IntEnum):
    """The clocks of a log, the surest first."""

    TAG = 0
    GATEHOUSE = 1
    SUFFIX = 2
    PREFIX = 3
    GPS = 4


class Stamps:
    """One clock's time for each of some lines: epoch `seconds`, or else a date as `text`.

    Dates stay text because the user may yet give their format and zone.
    """

    def __init__(self, seconds: Floats, text: pl.Series | None = None) -> None:
        self.seconds, self.text = seconds, text
        self.known = ~np.isnan(seconds)
        if text is not None:
            self.known |= text.is_not_null().to_numpy()

    def take(self, rows: Ints) -> Stamps:
        return Stamps(self.seconds[rows], None if self.text is None else self.text.gather(rows))

    def roughly(self, rows: Ints) -> Floats:
        """Seconds to compare clocks by: dates are taken as UTC, and day first if they can be."""
        from wakeline.ais.schema.times import Clock

        seconds = self.seconds[rows]
        for order in ("day first", "month first"):
            dated = np.flatnonzero(np.isnan(seconds) & self.known[rows])
            if self.text is not None and len(dated):
                dates = self.text.gather(rows[dated]).to_frame("time")
                seconds[dated] = Clock(("time",), order=order).seconds(dates)
        return seconds


def read_stamps(source: Source, text: Bytes, lines: Lines, partners: Ints) -> Stamps | None:
    """None if no line has this clock. `partners` are the pairs of Gatehouse line and sentence."""
    match source:
        case Source.TAG:
            return _tag_stamps(text, lines)
        case Source.GATEHOUSE:
            return _gatehouse_stamps(text, lines, partners)
        case Source.SUFFIX:
            return _margin_stamps(text, lines["suffix"], lines["end"], lines["suffix_shape"])
        case Source.PREFIX:
            return _margin_stamps(text, lines["start"], lines["prefix_end"], lines["prefix_shape"])
        case Source.GPS:
            return _gps_stamps(text, lines)


def _tag_stamps(text: Bytes, lines: Lines) -> Stamps | None:
    sound = lines["kind"] > WRONG_SUM
    starts, ends = lines["tag_time"] * sound, lines["tag_time_end"] * sound
    if len(grouped := np.flatnonzero(sound & (lines["group_parts"] > 1))):
        # Any line of a group may hold the time for all of them. Ids are used again and again.
        rows = grouped[np.argsort(lines["group"][grouped], kind="stable")]
        ids, parts = lines["group"][rows], lines["group_part"][rows].astype(np.int64)
        opens = (np.diff(ids) != 0) | (np.diff(parts) <= 0) | (np.diff(rows) > _GROUP_LINES)
        group, timed = np.r_[0, opens.cumsum()], ends[rows] > 0
        giver = np.full(len(rows), -1)
        giver[group[timed]] = rows[timed]
        takes = ~timed & (giver[group] >= 0)
        takers, givers = rows[takes], giver[group[takes]]
        starts[takers], ends[takers] = starts[givers], ends[givers]
    return _written(text, starts, ends)


def _margin_stamps(
    text: Bytes, starts: NDArray[Any], ends: NDArray[Any], shapes: NDArray[Any]
) -> Stamps | None:
    """What a logger put before or after the sentences. One search serves all of a shape."""
    if not len(rows := np.flatnonzero(ends > starts)):
        return None
    _, firsts, shape = np.unique(shapes[rows], return_index=True, return_inverse=True)
    found = np.array([_find_time(text[starts[row] : ends[row]].tobytes()) for row in rows[firsts]])
    spans = np.zeros((len(starts), 2), np.int32)
    spans[rows] = found[shape]
    return _written(text, starts + spans[:, 0], starts + spans[:, 1])


def _find_time(margin: bytes) -> tuple[int, int]:
    found = _EPOCH.search(margin) or _DATE.search(margin)
    return found.span() if found else (0, 0)


def _written(text: Bytes, starts: NDArray[Any], ends: NDArray[Any]) -> Stamps | None:
    if not (ends > starts).any():
        return None
    written = strings(text, starts, ends)
    numbers = written.cast(pl.Float64, strict=False).to_numpy()
    seconds = np.full(len(numbers), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (numbers > _EPOCHS[0] * per_second) & (numbers < _EPOCHS[1] * per_second)
        seconds[fits] = numbers[fits] / per_second
    dated = (np.isnan(numbers) & (ends > starts)) | ((numbers > 1.9e13) & (numbers < 2.1e13))
    if not dated.any():
        return Stamps(seconds)
    written = written.str.replace(r"(\d)[,;\t](\d\d?:)", "$1 $2")  # date and time as two cells
    return Stamps(seconds, written.set(pl.Series(~dated), None))


def _gatehouse_stamps(text: Bytes, lines: Lines, partners: Ints) -> Stamps | None:
    if not len(rows := np.flatnonzero(lines["kind"] == GATEHOUSE)):
        return None
    fields = _bodies(text, lines, rows).str.split_exact(",", 8).struct.unnest()[:, 2:]
    *calendar, milliseconds = fields.cast(pl.Float64, strict=False).to_numpy().T
    paired = (partners[rows] >= 0) & (partners[partners[rows]] == rows)
    sentences, times = partners[rows[paired]], (_epoch(*calendar) + milliseconds / 1000)[paired]
    # Sentences with the same checksum come in the order of their lines, whichever is nearer.
    sums = lines["checksum"][sentences] + 256 * lines["parts"][sentences].astype(np.uint16)
    seconds, in_order = np.full(len(lines), np.nan), np.argsort(sentences, kind="stable")
    sentences = sentences[in_order][np.argsort(sums[in_order], kind="stable")]
    seconds[sentences] = times[np.argsort(sums, kind="stable")]
    return Stamps(seconds)


def pair_gatehouse(text: Bytes, lines: Lines, partners: Ints) -> None:
    """Fill in the line that each Gatehouse line or sentence goes with, where it is still -1."""
    if not len(rows := np.flatnonzero(lines["kind"] == GATEHOUSE)):
        return
    sums = np.full(len(lines), -1)
    # A message of several sentences is named by all their checksums, summed again.
    sentences = np.flatnonzero(lines["kind"] == AIS)
    if len(firsts := np.flatnonzero(lines["part"][sentences] == 1)):
        joint = np.bitwise_xor.reduceat(lines["checksum"][sentences], firsts)
        heads = sentences[firsts]
        sums[heads] = np.where(lines["parts"][heads] > 1, joint, lines["checksum"][heads])
    ends = lines["suffix"][rows] - 3
    named = strings(text, ends - 2, ends).str.strip_chars_start(",")
    sums[rows] = named.str.to_integer(base=16, strict=False).fill_null(256).to_numpy()
    _pair(sums, lines["kind"] == GATEHOUSE, partners)


@kernel
def _pair(sums: Ints, gatehouse: NDArray[np.bool_], partners: Ints) -> None:
    """Nearest first, since a checksum has only 256 values and either line may be lost."""
    count = len(sums)
    for distance in range(1, _GATEHOUSE_LINES + 2):
        # A last round gives the next sentence to each Gatehouse line that names none.
        nameless = distance > _GATEHOUSE_LINES
        for a in range(count - 1 if nameless else count - distance):
            b = a + 1 if nameless else a + distance
            if partners[a] >= 0 or partners[b] >= 0 or gatehouse[a] == gatehouse[b]:
                continue
            if nameless:
                fits = gatehouse[a] and sums[a] % 256 == 0 and sums[b] >= 0
            else:
                fits = sums[a] == sums[b]
            if fits and distance == 1 and gatehouse[b] and b + 2 < count:
                # Between two sentences it belongs to the second, unless that has its own.
                claimed = not gatehouse[b + 1] and sums[b + 1] == sums[b]
                fits = not claimed or (gatehouse[b + 2] and sums[b + 2] == sums[b])
            if fits:
                partners[a], partners[b] = b, a


def _gps_stamps(text: Bytes, lines: Lines) -> Stamps | None:
    """Each line has the time of the last fix before it, and none while the fix is void."""
    if not len(rows := np.flatnonzero(lines["kind"] == GPS)):
        return None
    bodies = _bodies(text, lines, rows)
    rmc, zda = (
        _epoch(*fields.select(_FIELDS).cast(pl.Float64, strict=False).to_numpy().T)
        for fields in (bodies.str.extract_groups(form).struct.unnest() for form in (_RMC, _ZDA))
    )
    ticks = np.fmax(rmc, zda)
    # ZDA has no status, and without a fix it holds whatever the receiver woke up with.
    is_rmc = (bodies.str.slice(2, 3) == "RMC").to_numpy()
    if len(fixes := np.flatnonzero(is_rmc)):
        after = np.minimum(np.searchsorted(rows[fixes], rows), len(fixes) - 1)
        before, after = fixes[np.maximum(after - 1, 0)], fixes[after]
        nearest = np.where(abs(rows[before] - rows) <= abs(rows[after] - rows), before, after)
        ticks[np.isnan(rmc[nearest]) & (abs(rows[nearest] - rows) <= _SAME_FIX_LINES)] = np.nan
    every = np.arange(len(lines))
    latest = np.searchsorted(rows, every, "right") - 1
    fresh = (latest >= 0) & (every - rows[latest] < HORIZON_LINES - _SAME_FIX_LINES)
    return Stamps(np.where(fresh, ticks[latest], np.nan))


def _bodies(text: Bytes, lines: Lines, rows: Ints) -> pl.Series:
    return strings(text, lines["body"][rows], lines["suffix"][rows] - 3)


def _epoch(*fields: Floats) -> Floats:
    """Seconds from `_FIELDS`. NaN if there is no such time."""
    year, month, day, hour, minute, second = fields
    year = np.where(year < 80, year + 2000, year)
    real = (year >= 1990) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(real, 12 * (year - 1970) + month - 1, 0).astype("datetime64[M]")
    first, last = (
        m.astype("datetime64[D]").astype(np.int64)
        for m in (months, months + np.timedelta64(1, "M"))
    )
    real &= (day <= last - first) & (hour < 24) & (minute < 60) & (second < 61)
    return np.where(real, 86_400 * (first + day - 1) + 3600 * hour + 60 * minute + second, np.nan)
