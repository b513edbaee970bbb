"""Times, however they are written, as epoch seconds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.ais.schema.numbers import as_numbers, as_text
from wakeline.ais.schema.time_formats import (
    DAY_FIRST,
    FIRST,
    ORDERS,
    ZONE_OFFSETS,
    format_of,
    lacks_year,
    names_zone,
)
from wakeline.compiled import Floats
from wakeline.errors import WakelineError

_LATEST = 4.1e9  # the end of 2099
_EARLIEST_NUMBER = 3e8  # 1979; smaller numbers are counters, not times
_EXCEL_DAYS = (29_000, 73_000)
_EXCEL_EPOCH = 25_569
# A spreadsheet's 1.58E+09 has lost the time, so an exponent needs all its digits.
_NUMBER = r"^\d+(?:[.,]\d+)?$|^\d[.,]\d{7,}[eE]\+?\d+$"
_CTIME = r"^[A-Z][a-z]{2} ([A-Z][a-z]{2} +\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$"
_GROUPED = r"^\d{1,3}(?:[,. '\u00a0\u202f]\d{3}){3,}$"


@dataclass(frozen=True)
class Clock:
    """Which columns hold the time and how to read them.

    They are one; or a date and a time of day; or year, month, day, hour, minute and second.
    """

    columns: tuple[str, ...]
    format: str | None = None  # otherwise each time's own shape says
    zone: str | None = None  # of times that name none; otherwise UTC
    order: str = DAY_FIRST  # of dates like 03/04/2024
    year: int | None = None  # of dates without one

    def column(self, frame: pl.DataFrame) -> pl.Series:
        if len(self.columns) == 1:
            return frame[self.columns[0]]
        if len(self.columns) > 2:
            fields = [as_numbers(frame[name]).cast(pl.Int32, strict=False) for name in self.columns]
            written_as = "{}-{}-{} {}:{}:{}"[: 3 * len(fields) - 1]
            padded = (field.cast(pl.String).str.zfill(2) for field in fields)
            return pl.select(pl.format(written_as, *padded)).to_series()
        date, clock = (as_text(frame[name]).str.strip_chars() for name in self.columns)
        # Spreadsheets pad a date with midnight, and a time of day with their own first day.
        date = date.str.replace(r"[ T]00:00:00(\.0+)?$", "")
        if (clock.str.len_bytes() > 4).any():  # 50000 is 05:00:00 without its zero
            clock = clock.zip_with(~clock.str.contains(r"^\d+$"), clock.str.zfill(6))
        return date + " " + clock.str.replace(r"^(1899|1900|1904)-\d\d-\d\d[ T]", "")

    def seconds(self, frame: pl.DataFrame, ordered: list[pl.Series] | None = None) -> Floats:
        """NaN where a time is missing or unreadable.

        Any text that was read by `order` is added to `ordered`.
        """
        column = self.column(frame)
        if column.dtype in (pl.Datetime, pl.Date):
            return self._of_datetimes(column)
        if self.format is not None:
            return self._of_format(as_text(column).str.strip_chars(), self.format)
        if column.dtype.is_numeric():
            return self._of_numbers(column.cast(pl.Float64).to_numpy())
        text = as_text(column)
        # Nearly always every time is written like the first.
        ordered = [] if ordered is None else ordered
        seconds = self._of_shape(text, text.first(ignore_nulls=True), ordered)
        if len(rest := np.flatnonzero(np.isnan(seconds))):
            seconds[rest] = self._of_any_shape(text[rest], [] if ordered else ordered)
        return seconds

    def _of_any_shape(self, text: pl.Series, ordered: list[pl.Series]) -> Floats:
        text = text.str.strip_chars().str.strip_chars_start("'")
        text = text.str.replace(r"(:\d\d),(\d)", "$1.$2").str.replace_all(r"\s", " ")
        text = text.str.replace_many(ZONE_OFFSETS).str.replace(_CTIME, "$1 $3 $2")
        text = text.zip_with(~text.str.contains(_GROUPED), text.str.replace_all(r"\D", ""))
        rows = pl.DataFrame({"text": text}).with_row_index().filter(text.str.contains(r"\d"))
        shape = pl.col("text").str.replace_all(r"\d", "1").alias("shape")
        shapes = rows.group_by(shape).agg("index", pl.col("text").first())
        seconds = np.full(len(text), np.nan)
        for index, example in shapes.select("index", "text").iter_rows():
            if format_of(example) or example[0].isdigit():
                seconds[index] = self._of_shape(text[index], example, ordered)
        return seconds

    def _of_shape(self, text: pl.Series, example: object, ordered: list[pl.Series]) -> Floats:
        """The times that are written like the example."""
        if not isinstance(example, str):
            return np.full(len(text), np.nan)
        written_as = None if example.isdigit() else format_of(example)
        if written_as is None:
            numbers = as_numbers(text.set(~text.str.contains(_NUMBER).fill_null(False), None))
            return self._of_numbers(numbers.to_numpy())
        if FIRST in written_as:
            ordered.append(text)
        return self._of_format(text, written_as.format(*ORDERS[self.order]))

    def _of_format(self, text: pl.Series, written_as: str) -> Floats:
        if written_as == "%s":
            return as_numbers(text).to_numpy(writable=True)
        if lacks_year(written_as):
            if self.year is None:
                return np.full(len(text), np.nan)
            text, written_as = f"{self.year} " + text, f"%Y {written_as}"
        # Python's %f follows a dot and counts from the left; Polars' %f counts nanoseconds.
        written_as = written_as.replace(".%f", "%.f")
        try:
            times = text.str.to_datetime(written_as, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise WakelineError(
                f"'{written_as}' is no time format; write --time-format like '%d/%m/%Y %H:%M:%S'."
            ) from error
        return self._of_datetimes(times, in_utc=names_zone(written_as))

    def _of_datetimes(self, times: pl.Series, in_utc: bool = False) -> Floats:
        if times.dtype == pl.Date:
            times = times.cast(pl.Datetime("us"))
        if self.zone and not in_utc and getattr(times.dtype, "time_zone", None) is None:
            times = times.dt.replace_time_zone(self.zone, ambiguous="null", non_existent="null")
        seconds: Floats = times.dt.epoch("us").to_numpy() / 1e6
        seconds[(seconds < 0) | (seconds > _LATEST)] = np.nan
        return seconds

    def _of_numbers(self, numbers: Floats) -> Floats:
        """The size of a number says what it counts."""
        seconds = np.full(len(numbers), np.nan)
        for per_second in (1, 1e3, 1e6, 1e9):
            fits = (numbers >= _EARLIEST_NUMBER * per_second) & (numbers <= _LATEST * per_second)
            seconds[fits] = np.rint(numbers[fits] * (1e6 / per_second)) / 1e6
        for scale, written_as in ((1e8, "%Y%m%d%H%M"), (1e10, "%Y%m%d%H%M%S")):
            if (fits := (numbers > 1979 * scale) & (numbers < 2100 * scale)).any():
                digits = pl.Series(numbers[fits].astype(np.int64)).cast(pl.String)
                seconds[fits] = self._of_format(digits, written_as)
        if (fits := (numbers > _EXCEL_DAYS[0]) & (numbers < _EXCEL_DAYS[1])).any():
            milliseconds = np.rint((numbers[fits] - _EXCEL_EPOCH) * 86_400e3).astype(np.int64)
            seconds[fits] = self._of_datetimes(pl.Series(milliseconds).cast(pl.Datetime("ms")))
        return seconds
