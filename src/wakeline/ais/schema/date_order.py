"""Which way round dates like 03/04/24 are written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import polars as pl

from wakeline.ais.schema.time_formats import DAY_FIRST, MONTH_FIRST, ORDERS, YEAR_FIRST, format_of
from wakeline.errors import WakelineError

_FIELDS = re.compile(r"\W*(?:[A-Za-z]{3},? )?(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d))?(?![\d:])")
_LONGEST_DATE = len("'Mon, 03/04/2024 ")
_DATE_IN_NAME = re.compile(r"(20\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)")
# As a provider that is known to put the day first writes it. A spreadsheet changes this.
_AS_PUBLISHED = re.compile(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d|\d\d-.*")
_STRAY_ROWS, _STRAY_SHARE = 3, 0.05  # fewer dates in another order are just bad rows
_ADJACENT_DAYS = 2
_NEARER = 3  # times


@dataclass
class WrittenDates:
    """The rows under each date of one table, by its fields as they stand."""

    rows: Counter[tuple[str, ...]] = field(default_factory=Counter)
    example: str = ""

    def add(self, text: pl.Series) -> None:
        for start, rows in text.str.head(_LONGEST_DATE).alias("date").value_counts().iter_rows():
            if found := _FIELDS.match(start or ""):
                self.rows[found.groups("")] += rows
        if not self.example and (dated := text.filter(text.str.contains(r"\d[-/.]\d"))).len():
            self.example = dated[0].strip("' ")

    def update(self, other: WrittenDates) -> None:
        self.rows.update(other.rows)
        self.example = self.example or other.example


class DateOrder:
    """What one table says about the order of its dates."""

    def __init__(self, dates: WrittenDates, name: str, day_first: bool, year: int | None) -> None:
        self.example, self.reason = dates.example, ""
        read = {order: _dates(dates.rows, order, year) for order in ORDERS}
        rows = {order: sum(dates.rows[fields] for fields in read[order]) for order in ORDERS}
        best = max(ORDERS, key=rows.__getitem__)
        stray = max(sum(dates.rows[f] for f in read[o].keys() - read[best]) for o in ORDERS)
        self.mixed = stray >= _STRAY_ROWS or stray > _STRAY_SHARE * rows[best]
        # The days that each order would give, for the orders that are still open.
        self.days = {
            order: set(read[order].values())
            for order in ORDERS
            if order == best or (rows[order] == rows[best] and read[order] != read[best])
        }
        self._drop_scattered_years()
        named = {_date(*map(int, fields)) for fields in _DATE_IN_NAME.findall(name)}
        self._prefer([o for o, days in self.days.items() if days & named], "as in the file's name")
        if day_first and _AS_PUBLISHED.fullmatch(self.example):
            self._prefer([DAY_FIRST], "")
        if re.search(r"^\D*\d\d?\.", self.example):
            self._prefer([DAY_FIRST], "as is usual with dots")

    @property
    def is_open(self) -> bool:
        return len(self.days) > 1

    @property
    def likeliest(self) -> str:
        return next(iter(self.days))

    def check(self, column: str) -> None:
        if self.mixed:
            raise WakelineError(
                f"'{column}' has some dates day first and some month first; "
                "export it again with one format, or pick one with --time-format."
            )
        if self.is_open:
            written_as = format_of(self.example) or "{0}/{1}/%Y %H:%M:%S"
            options = (f"--time-format '{written_as.format(*ORDERS[o])}'" for o in self.days)
            raise WakelineError(
                f"the date in '{self.example}' could be {' or '.join(self.days)}; "
                f"say which with {' or '.join(options)}."
            )

    def follow(self, order: str, known: set[date]) -> bool:
        """Take the order of other files, if it puts this one far nearer to their days."""
        gaps = {each: _gap(days, known) for each, days in self.days.items()}
        own = gaps.pop(order, None)
        if own is None or own > max(_ADJACENT_DAYS, min(gaps.values()) / _NEARER):
            return False
        self._prefer([order], "like those of the other files")
        return True

    def _drop_scattered_years(self) -> None:
        """Days that follow one another do not become the same day of successive years."""
        if YEAR_FIRST in self.days and self.is_open:
            spans = {order: (max(days) - min(days)).days for order, days in self.days.items()}
            limit = max(364, 20 * min(spans.values()))
            self._prefer([o for o, span in spans.items() if span <= limit], "as they then run on")

    def _prefer(self, orders: Sequence[str], reason: str) -> None:
        kept = {order: days for order, days in self.days.items() if order in orders}
        if kept and len(kept) < len(self.days):
            self.days, self.reason = kept, reason


def share_order(alike: Sequence[DateOrder]) -> None:
    """Let the files that settle the order speak for the others, working outwards day by day."""
    settled = [each for each in alike if not each.is_open and _is_telling(each)]
    if len({each.likeliest for each in settled}) != 1:
        return
    order, known = settled[0].likeliest, {day for s in settled for day in s.days[s.likeliest]}
    known |= {day for each in alike if not each.is_open for day in each.days[each.likeliest]}
    while followed := [each for each in alike if each.is_open and each.follow(order, known)]:
        known.update(*(each.days[order] for each in followed))


def _is_telling(order: DateOrder) -> bool:
    """04/04/2024 is the same either way round."""
    return any(day.day != day.month for day in order.days[order.likeliest])


def _gap(days: set[date], known: set[date]) -> int:
    return 0 if days & known else min(abs((day - other).days) for day in days for other in known)


def _dates(
    written: Iterable[tuple[str, ...]], order: str, year: int | None
) -> dict[tuple[str, ...], date]:
    """Those that are dates in this order. A year of two digits cannot lie ahead."""
    dates, tomorrow = {}, datetime.now(UTC).date() + timedelta(1)
    for fields in written:
        short = len(fields[2]) == 2
        if order == YEAR_FIRST and not (short and len(fields[0]) == 2):
            continue
        a, b, c = (int(field or year or 2000) for field in fields)
        y, m, d = {DAY_FIRST: (c, b, a), MONTH_FIRST: (c, a, b), YEAR_FIRST: (a, b, c)}[order]
        if (day := _date(y + 2000 * short, m, d)) and not (short and day > tomorrow):
            dates[fields] = day
    return dates


def _date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None
