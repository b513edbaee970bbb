"""Which of a table's columns tells the time of its fixes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.ais.schema.columns import is_about_something_else, is_usual, plain, words_in
from wakeline.ais.schema.evidence import Fixes
from wakeline.ais.schema.movement import clock_error
from wakeline.ais.schema.numbers import as_text
from wakeline.ais.schema.time_formats import (
    FIRST,
    ORDERS,
    format_of,
    lacks_time_of_day,
    lacks_year,
    names_zone,
)
from wakeline.ais.schema.times import Clock
from wakeline.compiled import Floats
from wakeline.errors import WakelineError

_LOCAL = re.compile(
    r"local(?!i[stz])|beijing|北京|(?:UTC|GMT) ?[+-]0?[1-9]|"
    r"\b(?:[CEW]ES?T|[ECMP][SD]T|[BJKI]ST|AE[SD]T|SGT|HKT|LT)\b",
    re.I,
)
_STORAGE = re.compile(
    r"creat|updat|insert|ingest|stor|load|import|export|process|modif|static|server|scrap|fetch"
)
_OF_THE_FIX = {"position", "pos", "fix", "gps"}
_DATE_PARTS = ("year|yr", "month|mon", "day", "hours?|hr", "minutes?|min", "seconds?|sec")
_ZONE_COLUMNS = ("timezone", "tz", "utcoffset")
_NO_OFFSET = r"(?i)^(?:etc/)?(?:utc|gmt|z)?[+-]?[0:.]*$"
_FIRST_EPOCH = 1e9  # 2001. An MMSI would be an earlier time
_MIDNIGHTS_BY_CHANCE = 3
_MOST_CLOCKS = 8
# A clock agrees with the movement if its error is within this factor and margin of the best.
_CLOCK_FACTOR, _CLOCK_MARGIN = 1.25, 0.02
_SAME_TIME_SECONDS = 60


def candidate_clocks(
    sample: pl.DataFrame,
    named: Sequence[str],
    dates: Sequence[str],
    spare: Sequence[str],
    given: Clock,
) -> list[Clock]:
    """The ways to tell the time, with those first that leave least to be assumed.

    `named` and `dates` are columns that are called a time or a date, `spare` those without a
    role, and `given` holds what the user said.
    """
    unnamed = [name for name in spare if _holds_times(sample[name])]
    pairs = [(date, time) for date in dates for time in named if date != time]
    ways = [*((name,) for name in named), *pairs, *((name,) for name in unnamed)]
    clocks = [c for way in ways if _is_readable(c := replace(given, columns=way), sample)]
    if not clocks:
        parts = [
            next((name for name in sample.columns if re.fullmatch(part, plain(name))), None)
            for part in _DATE_PARTS
        ]
        if all(parts[:5]):
            return [replace(given, columns=tuple(filter(None, parts)))]
    if not clocks and (written := [way for way in ways if sample[way[0]].count()]):
        raise WakelineError(_unreadable(replace(given, columns=written[0]), sample))
    # One that is empty so far may yet turn out the best.
    clocks += [replace(given, columns=(name,)) for name in named if not sample[name].count()]
    return sorted(
        clocks,
        key=lambda clock: (
            is_local(clock, sample),
            _is_storage_time(clock),
            clock.columns[0] in unnamed,
            any(FIRST in written_as for written_as in _formats(clock, sample)),
            not _is_zoned(clock, sample),
            _OF_THE_FIX.isdisjoint(words_in(clock.columns[-1])),
        ),
    )[:_MOST_CLOCKS]


def best_clock(clocks: Sequence[Clock], fixes: Fixes, say: Callable[[str], None]) -> int:
    """The likeliest by name among those that agree with the movement."""
    names = [f"'{' and '.join(clock.columns)}'" for clock in clocks]
    known = np.count_nonzero(~np.isnan(fixes.times), axis=1)
    filled = np.flatnonzero(2 * known >= known.max()).tolist()
    if len(filled) == 1:
        if not _is_named_as_time(clocks[filled[0]]):
            say(f"Took {names[filled[0]]} for the time; --column time=NAME overrides this.")
        return filled[0]
    errors = np.nan_to_num([clock_error(fixes, clock) for clock in filled])
    agreeing = np.array(filled)[errors <= _CLOCK_FACTOR * errors.min() + _CLOCK_MARGIN].tolist()
    best, apart = agreeing[0], np.abs(fixes.times - fixes.times[agreeing[0]]) > _SAME_TIME_SECONDS
    others = [clock for clock in filled if 2 * np.count_nonzero(apart[clock]) > known[best]]
    unnamed = [
        names[clock]
        for clock in agreeing
        if clock in (best, *others) and not _is_storage_time(clocks[clock])
    ]
    if len(unnamed) > 1 and not any(map(_is_named_as_time, clocks)):
        raise WakelineError(
            f"{' and '.join(unnamed)} could each be the time of the fix; choose one with "
            "--column time=NAME."
        )
    if others or best != filled[0] or not _is_named_as_time(clocks[best]):
        why = (
            "agrees best with the movement"
            if len(agreeing) < len(filled)
            else "has the likeliest name"
        )
        say(f"Of several times, {names[best]} {why}; --column time=NAME picks another.")
    return best


def is_local(clock: Clock, sample: pl.DataFrame) -> bool:
    """Whether its name or a column of zones says that it is not UTC, and no zone is given."""
    named = _LOCAL.search(clock.columns[-1].replace("_", " "))
    if not (named or _is_zoned(clock, sample)):
        zones = (as_text(column) for column in sample if plain(column.name) in _ZONE_COLUMNS)
        return clock.zone is None and any(not z.str.contains(_NO_OFFSET).all() for z in zones)
    return bool(named) and clock.zone is None and not _carries_zone(clock, sample)


def _is_storage_time(clock: Clock) -> bool:
    return bool(_STORAGE.search(clock.columns[-1].lower()))


def _is_named_as_time(clock: Clock) -> bool:
    return len(clock.columns) > 1 or is_usual(clock.columns[0], "time")


def are_dates(seconds: Floats) -> bool:
    """Daily steps and nothing finer: dates, though stored as times."""
    known = seconds[~np.isnan(seconds)]
    return not (known % 86_400).any() and len(np.unique(known)) > _MIDNIGHTS_BY_CHANCE


def _holds_times(column: pl.Series) -> bool:
    if is_about_something_else(column.name):
        return False
    example = as_text(column).first(ignore_nulls=True)
    if column.dtype == pl.Datetime or not isinstance(example, str):
        return column.dtype == pl.Datetime
    if re.fullmatch(r"\d{10,19}(?:\.\d+)?", example):
        return float(example) >= _FIRST_EPOCH and not re.search("id|no|num", plain(column.name))
    return not example.isdigit() and format_of(example.strip("' ")) is not None


def _is_readable(clock: Clock, sample: pl.DataFrame) -> bool:
    formats = _formats(clock, sample)
    if clock.column(sample).dtype == pl.Date or (formats and all(map(lacks_time_of_day, formats))):
        return False
    readings = (replace(clock, order=order).seconds(sample) for order in ORDERS)
    seconds = next((each for each in readings if np.isfinite(each).any()), None)
    return seconds is not None and not are_dates(seconds)


def _unreadable(clock: Clock, sample: pl.DataFrame) -> str:
    example = as_text(clock.column(sample)).first(ignore_nulls=True)
    times = f"the times in '{clock.columns[0]}', such as '{example!s}',"
    if clock.year is None and any(map(lacks_year, _formats(clock, sample))):
        return f"{times} have no year; give it, as in --year 2024."
    return (
        f"{times} are not a date with a time of day; give --time-format, or name another column "
        "with --column time=NAME."
    )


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
