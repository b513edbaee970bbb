"""Choosing a table's time column, and finding which way round its dates are written."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.ais.schema.numbers import as_text
from wakeline.ais.schema.time_formats import FIRST, format_of, names_zone
from wakeline.ais.schema.times import Clock
from wakeline.errors import WakelineError

_LOCAL = re.compile(
    r"local|\b(?:[CEW]ES?T|[ECMP][SD]T|[BJKI]ST|AE[SD]T|SGT|HKT|LT)\b|(?:UTC|GMT) ?[+-]0?[1-9]",
    re.I,
)
_DAY_AND_MONTH = r"^\W*(\d\d?)[-/.](\d\d?)[-/.]\d\d"
_MIDNIGHTS_BY_CHANCE = 3


def choose_clock(sample: pl.DataFrame, found: Mapping[str, list[str]], given: Clock) -> Clock:
    """The readable time that leaves least to be assumed. `given` holds what the user said."""
    times = found["time"]
    pairs = [(date, time) for date in found.get("date", []) for time in times if date != time]
    clocks = [replace(given, columns=columns) for columns in [*((t,) for t in times), *pairs]]
    readable = {clock: share for clock in clocks if (share := _share_readable(clock, sample))}
    if not readable:
        example = as_text(sample[times[0]]).first(ignore_nulls=True)
        raise WakelineError(
            f"the times in '{times[0]}', such as '{example!s}', are not a date with a time "
            "of day; give --time-format, or name another column with --column time=NAME."
        )
    best = min(
        readable,
        key=lambda clock: (
            readable[clock] < max(readable.values()) / 2,
            _is_local(clock, sample),
            is_day_order_open(clock, sample),
            not _is_zoned(clock, sample),
        ),
    )
    if _is_local(best, sample) and given.zone is None:
        raise WakelineError(
            f"'{best.columns[-1]}' is a local time; name its zone, as in --time-zone Europe/Oslo."
        )
    return best


def is_day_order_open(clock: Clock, sample: pl.DataFrame) -> bool:
    """Whether dates are written like 03/04/2024, with nothing known about their order."""
    if clock.format is not None or clock.day_first is not None:
        return False
    return any(FIRST in written_as for written_as in _formats(clock, sample))


def day_order(clock: Clock, sample: pl.DataFrame) -> bool | None:
    """True if days over twelve come first, False if second, None if there are none."""
    dates = as_text(clock.column(sample)).str.extract_groups(_DAY_AND_MONTH).struct.unnest()
    first, second = (part.cast(pl.Int8, strict=False) for part in dates.get_columns())
    days = int((first.is_between(13, 31) & second.is_between(1, 12)).sum())
    months = int((second.is_between(13, 31) & first.is_between(1, 12)).sum())
    if min(days, months) > max(days, months) / 20:
        raise WakelineError(
            f"'{clock.columns[0]}' has some dates day first and some month first; "
            "export it again with one format, or pick one with --time-format."
        )
    return days > months if days or months else None


def _share_readable(clock: Clock, sample: pl.DataFrame) -> float:
    known = np.empty(0)
    for day_first in (True, False):
        seconds = replace(clock, day_first=day_first).seconds(sample)
        known = max(known, seconds[~np.isnan(seconds)], key=len)
        if len(known) == len(sample):
            break
    dtype, formats = clock.column(sample).dtype, _formats(clock, sample)
    if dtype == pl.Date or (formats and not any(re.search("%[HIsT+]", f) for f in formats)):
        return 0
    # Daily steps and nothing finer: a date, though stored as a time.
    days = np.unique(known)
    if len(days) > _MIDNIGHTS_BY_CHANCE and not (days % 86_400).any():
        return 0
    return len(known) / len(sample)


def _formats(clock: Clock, sample: pl.DataFrame) -> set[str]:
    """The formats of a few of the times; none if they are not text."""
    column = clock.column(sample)
    if clock.format is not None:
        return {clock.format}
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return set()
    text = as_text(column).drop_nulls()
    examples = (time.strip("' ") for time in text.gather_every(len(text) // 8 + 1))
    return {found for time in examples if not time.isdigit() and (found := format_of(time))}


def _carries_zone(clock: Clock, sample: pl.DataFrame) -> bool:
    dtype = clock.column(sample).dtype
    if isinstance(dtype, pl.Datetime):
        return dtype.time_zone is not None
    return all(map(names_zone, _formats(clock, sample)))  # epoch numbers have no format


def _is_zoned(clock: Clock, sample: pl.DataFrame) -> bool:
    named = re.search("utc|gmt|^base.?date", clock.columns[-1], re.IGNORECASE)
    return bool(named) or _carries_zone(clock, sample)


def _is_local(clock: Clock, sample: pl.DataFrame) -> bool:
    named = _LOCAL.search(clock.columns[-1].replace("_", " "))
    return bool(named) and not _carries_zone(clock, sample)
