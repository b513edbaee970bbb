"""Turning a table's rows into positions, once its columns and units are known."""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.fixes import ABSENT, Batch
from wakeline.ais.options import Selection
from wakeline.ais.schema.numbers import as_numbers, as_text, point_coordinates
from wakeline.ais.schema.providers import Provider
from wakeline.ais.schema.times import Clock
from wakeline.ais.schema.units import COURSES, PER_KNOT
from wakeline.ais.table import Chunk
from wakeline.ais.tally import DropReason
from wakeline.compiled import Floats

PARTICULARS = ("name", "imo", "call_sign", "length")
CLAIMS = ("id", "station", "nav_status", "type", *PARTICULARS)
_NUMERIC = ("lon", "lat", "sog", "cog", "heading")

_UNKNOWN_SOG = 102.3


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # role: name
    clock: Clock
    provider: Provider
    any_id: bool  # ids may be any text, not only MMSIs
    speed_unit: str = "knots"
    course_unit: str = "degrees"
    east_to_360: bool = False  # longitudes run from 0 to 360

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([*self.columns.values(), *self.clock.columns]))

    @property
    def numeric(self) -> set[str]:
        return {self.columns[role] for role in _NUMERIC if role in self.columns}

    def raw(self, frame: pl.DataFrame, role: str) -> Floats:
        """A column's numbers as written. NaN where there is none."""
        if role not in self.columns:
            return np.full(len(frame), np.nan)
        return as_numbers(frame[self.columns[role]]).to_numpy()

    def place(self, frame: pl.DataFrame) -> tuple[Floats, Floats]:
        if "geometry" in self.columns:
            lon, lat = point_coordinates(frame[self.columns["geometry"]])
        else:
            lon, lat = self.raw(frame, "lon"), self.raw(frame, "lat")
        if self.east_to_360:
            lon = np.where((lon > 180) & (lon <= 360) & (lon != 181), (lon - 360).round(10), lon)
        return lon, lat

    def batch(self, chunk: Chunk, selection: Selection) -> Batch:
        frame = chunk.frame
        time, (lon, lat) = self.clock.seconds(frame), self.place(frame)
        measures = {
            "time": time,
            "lon": lon,
            "lat": lat,
            "sog": self._knots(frame),
            "cog": self._course(frame),
            "heading": _below(self.raw(frame, "heading"), 360),
        }
        roles = [role for role in CLAIMS if role in self.columns]
        claims = pl.DataFrame([_hashable(frame[self.columns[role]]).alias(role) for role in roles])
        # The same values mean something else under other columns or other rules for ids.
        seed = zlib.crc32(repr((claims.schema, self.any_id, self.columns["id"])).encode())
        reasons = self._drop_reasons(frame, time, lon, lat, selection)
        return Batch(measures, reasons, claims, claims.hash_rows(seed).to_numpy(), chunk.skipped)

    def _knots(self, frame: pl.DataFrame) -> Floats:
        if "sog" not in self.columns:
            return np.full(len(frame), ABSENT)
        sog = self.raw(frame, "sog")
        if self.speed_unit == "tenths":
            sog = sog / 10
        elif self.speed_unit != "knots":
            sog = np.where(sog == _UNKNOWN_SOG, np.nan, sog / PER_KNOT[self.speed_unit]).round(2)
        elif self.provider.signed_bits and (sog < 0).any():
            sog = np.where((sog < 0) & (sog >= -51.2), (sog + 102.4).round(1), sog)
        return _below(sog, _UNKNOWN_SOG - 0.05)

    def _course(self, frame: pl.DataFrame) -> Floats:
        if "cog" not in self.columns:
            return np.full(len(frame), ABSENT)
        return _below(COURSES[self.course_unit](self.raw(frame, "cog")), 360)

    def _drop_reasons(
        self, frame: pl.DataFrame, time: Floats, lon: Floats, lat: Floats, selection: Selection
    ) -> NDArray[np.int8]:
        reasons = np.zeros(len(frame), np.int8)
        if selection.area is not None:
            reasons[~selection.area.contains(lon, lat)] = DropReason.OUTSIDE_AREA
        if selection.start is not None:
            reasons[time < selection.start] = DropReason.OUTSIDE_PERIOD
        if selection.end is not None:
            reasons[time >= selection.end] = DropReason.OUTSIDE_PERIOD
        placeless = np.flatnonzero(~((np.abs(lon) <= 180) & (np.abs(lat) <= 90)))
        if len(placeless):
            names = [self.columns[role] for role in ("lon", "lat") if role in self.columns]
            written = np.zeros(len(placeless), bool)
            for name in names:
                text = as_text(frame[name][placeless]).fill_null("")
                written |= text.str.contains(r"\d").to_numpy()
            written |= np.isinf(lon[placeless]) | np.isfinite(lat[placeless])
            written &= (lon[placeless] != 181) & (lat[placeless] != 91)
            reasons[placeless] = np.where(written, DropReason.BAD_POSITION, DropReason.NO_POSITION)
        timeless = np.flatnonzero(np.isnan(time))
        if len(timeless):
            cells = (as_text(column).str.strip_chars().fill_null("") for column in frame[timeless])
            blank = np.all([(cell == "").to_numpy() for cell in cells], axis=0)
            reasons[timeless] = np.where(blank, DropReason.BLANK, DropReason.BAD_TIME)
        return reasons


def _below(values: Floats, limit: float) -> Floats:
    """AIS marks what it does not know by a value out of range."""
    return np.where((values >= 0) & (values < limit), values, np.nan)


def _hashable(column: pl.Series) -> pl.Series:
    return column if column.dtype.is_integer() or column.dtype.is_float() else as_text(column)
