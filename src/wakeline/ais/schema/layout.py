"""Turning a table's rows into positions, once its columns and units are known."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.fixes import ABSENT, Batch
from wakeline.ais.options import Selection
from wakeline.ais.schema.evidence import Evidence, Fixes, Sample
from wakeline.ais.schema.names import PARTICULARS, VOYAGE_DATA
from wakeline.ais.schema.numbers import as_numbers, as_text, from_minutes, point_coordinates
from wakeline.ais.schema.providers import Provider
from wakeline.ais.schema.times import Clock
from wakeline.ais.schema.units import COURSES, PER_KNOT
from wakeline.ais.table import Chunk, PendingChunk, Repeated, Table
from wakeline.ais.tally import DropReason
from wakeline.compiled import Floats
from wakeline.errors import WakelineError

CLAIMS = ("id", "station", "nav_status", "type", *PARTICULARS, *VOYAGE_DATA)
_NUMERIC = ("lon", "lat", "sog", "cog", "heading")

_UNKNOWN_SOG, _UNKNOWN_LON, _UNKNOWN_LAT = 102.3, 181, 91
UNKNOWN_LONG_RANGE_SOG, _UNKNOWN_LONG_RANGE_COG = 63, 511
_AIRCRAFT = r"^111\d{6}\b"
_EXACT_IN_FLOAT32 = 2**24


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # role: name
    clocks: tuple[
        Clock, ...
    ]  # the candidates, likeliest first; a table of particulars may lack any
    provider: Provider
    any_id: bool  # ids may be any text, not only MMSIs
    clock: int = 0
    position_unit: str = "degrees"
    east_to_360: bool = False  # longitudes run from 0 to 360
    speed_unit: str | None = "knots"  # None if the column says nothing, here and in the next
    course_unit: str | None = "degrees"

    @property
    def has_positions(self) -> bool:
        return "lon" in self.columns or "geometry" in self.columns

    @property
    def time(self) -> Clock | None:
        return self.clocks[self.clock] if self.clocks else None

    def derives(self, role: str) -> bool:
        """Whether `sog` or `cog` comes from the positions."""
        unit = self.speed_unit if role == "sog" else self.course_unit
        return role not in self.columns or unit is None

    def chunks(self, table: Table) -> Iterator[PendingChunk]:
        """With the columns that this layout needs."""
        claims = [name for role, name in self.columns.items() if role in CLAIMS]
        others = [name for role, name in self.columns.items() if role not in CLAIMS]
        others += [name for clock in self.clocks for name in clock.columns]
        numeric = {self.columns[role] for role in _NUMERIC if role in self.columns}
        if table.compact_chunks and others:
            return table.compact_chunks([*dict.fromkeys(others)], numeric, [*dict.fromkeys(claims)])
        return table.chunks([*dict.fromkeys(others + claims)], numeric)

    def batch(self, chunk: Chunk, selection: Selection, sample: Sample) -> Batch:
        frame, ordered = chunk.frame, list[pl.Series]()
        timed = self.time
        time = timed.seconds(frame, ordered) if timed else np.full(len(frame), np.nan)
        (lon, lat), sog, cog = self._place(frame), self._raw(frame, "sog"), self._raw(frame, "cog")
        sog = np.where(sog == _UNKNOWN_SOG, np.nan, sog)
        claims = self._claims(chunk)
        ships = claims.distinct["id"].hash().to_numpy().take(claims.of_row)
        # The same values mean something else under other columns or other rules for ids.
        seed = zlib.crc32(repr((claims.distinct.schema, self.any_id, self.columns)).encode())
        keys = claims.distinct.hash_rows(seed).to_numpy()

        evidence = Evidence.of(lon, lat, sog, cog)
        for text in ordered:
            evidence.dates.add(text)
        if timed and len(time) and not time[0] % 86_400:
            evidence.time_example = str(timed.column(frame).first(ignore_nulls=True))
        rows, sampling_keys = sample.choose(ships, time, lon)
        times = (
            time[rows] if clock is timed else clock.seconds(frame[rows, list(clock.columns)])
            for clock in self.clocks
        )
        sampled = ships[rows] >> np.uint64(12), lon[rows], lat[rows], sog[rows], cog[rows]
        fixes = Fixes(np.array([sampling_keys, *sampled, *times], np.float64))
        if (flying := claims.distinct["id"].str.contains(_AIRCRAFT).fill_null(False)).any():
            fixes.sog[flying.to_numpy()[claims.of_row[rows]]] = np.nan  # too fast to be in knots

        if self.east_to_360:
            lon = np.where((lon > 180) & (lon <= 360) & (lat <= 90), (lon - 360).round(10), lon)
        measures = {
            "time": time,
            "lon": lon,
            "lat": lat,
            "sog": self._knots(sog, cog),
            "cog": self._course(cog),
            # A heading cannot be checked against the positions, and may well share an odd unit.
            "heading": _below(self._raw(frame, "heading"), 360 * (self.course_unit != "radians")),
        }
        reasons = self._drop_reasons(frame, claims, time, lon, lat, selection)
        return Batch(measures, reasons, claims, keys, chunk.skipped, chunk.notes, evidence, fixes)

    def _claims(self, chunk: Chunk) -> Repeated:
        """What the rows say of their ships, by role."""
        source = chunk.repeated.distinct if chunk.repeated else chunk.frame
        roles = [role for role in CLAIMS if role in self.columns]
        claims = pl.DataFrame([_hashable(source[self.columns[role]]).alias(role) for role in roles])
        if claims["id"].dtype == pl.Float32 and (claims["id"] > _EXACT_IN_FLOAT32).any():
            raise WakelineError(
                f"the ids in '{self.columns['id']}' were rounded to 32-bit floats, which merges "
                "ships; export them again as integers."
            )
        if chunk.repeated:
            chunk.repeated.distinct = claims
        found = chunk.repeated or Repeated.among(claims)
        found.distinct = found.distinct.cast(pl.String)
        return found

    def _raw(self, frame: pl.DataFrame, role: str) -> Floats:
        """A column's numbers as written. NaN where there is none."""
        if role not in self.columns:
            return np.full(len(frame), np.nan)
        numbers = as_numbers(frame[self.columns[role]])
        if other := self.columns.get(f"{role} otherwise"):
            numbers = numbers.fill_null(as_numbers(frame[other]))
        for part, per_degree in (("minutes", 60), ("seconds", 3600)):
            if name := self.columns.get(f"{role} {part}"):
                fraction = as_numbers(frame[name]).fill_null(0).to_numpy() / per_degree
                numbers = pl.Series(numbers.to_numpy() + np.copysign(fraction, numbers.to_numpy()))
        return numbers.to_numpy()

    def _place(self, frame: pl.DataFrame) -> tuple[Floats, Floats]:
        if "geometry" in self.columns:
            lon, lat = point_coordinates(frame[self.columns["geometry"]])
        else:
            lon, lat = self._raw(frame, "lon"), self._raw(frame, "lat")
        if self.position_unit == "radians":
            return np.degrees(lon).round(10), np.degrees(lat).round(10)
        if "lon hemisphere" not in self.columns and "lat hemisphere" not in self.columns:
            return lon, lat
        # Beside a hemisphere, numbers too large for degrees are degrees and minutes.
        in_minutes = (np.abs(lon) > _UNKNOWN_LON) | (np.abs(lat) > _UNKNOWN_LAT)
        lon, lat = (
            np.where(in_minutes, np.sign(x) * from_minutes(np.abs(x)), x) for x in (lon, lat)
        )
        return self._sided(frame, "lon hemisphere", "W", lon), self._sided(
            frame, "lat hemisphere", "S", lat
        )

    def _sided(self, frame: pl.DataFrame, role: str, negative: str, degrees: Floats) -> Floats:
        if role not in self.columns:
            return degrees
        if self.columns[role] == self.columns[role[:3]]:  # its name says so
            return -np.abs(degrees)
        side = as_text(frame[self.columns[role]]).str.strip_chars().str.to_uppercase()
        below = side.str.contains(f"^[NS]?{negative}").fill_null(False).to_numpy()
        return np.where(below, -np.abs(degrees), degrees)

    def _knots(self, sog: Floats, cog: Floats) -> Floats:
        if self.speed_unit is None or "sog" not in self.columns:
            return np.full(len(sog), ABSENT)
        unknown = np.flatnonzero(sog == UNKNOWN_LONG_RANGE_SOG)
        if self.speed_unit == "tenths":
            sog = sog / 10
        elif self.speed_unit != "knots":
            sog = (sog / PER_KNOT[self.speed_unit]).round(2)
        elif self.provider.signed_bits and (sog < 0).any():
            sog = np.where((sog < 0) & (sog >= -51.2), (sog + 102.4).round(1), sog)
        sog = _below(sog, _UNKNOWN_SOG - 0.05)
        if self.course_unit == "degrees":
            sog[unknown[cog[unknown] == _UNKNOWN_LONG_RANGE_COG]] = np.nan
        return sog

    def _course(self, cog: Floats) -> Floats:
        if self.course_unit is None or "cog" not in self.columns:
            return np.full(len(cog), ABSENT)
        return _below(COURSES[self.course_unit](cog), 360)

    def _drop_reasons(
        self,
        frame: pl.DataFrame,
        claims: Repeated,
        time: Floats,
        lon: Floats,
        lat: Floats,
        selection: Selection,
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
            written &= (lon[placeless] != _UNKNOWN_LON) & (lat[placeless] != _UNKNOWN_LAT)
            reasons[placeless] = np.where(written, DropReason.BAD_POSITION, DropReason.NO_POSITION)
        timeless = np.flatnonzero(np.isnan(time))
        if len(timeless):
            columns = *frame[timeless], *claims.distinct[claims.of_row[timeless]]
            cells = (as_text(column).str.strip_chars().fill_null("") for column in columns)
            blank = np.all([(cell == "").to_numpy() for cell in cells], axis=0)
            reasons[timeless] = np.where(blank, DropReason.BLANK, DropReason.BAD_TIME)
        if not self.has_positions:
            reasons[reasons != DropReason.BLANK] = DropReason.STATIC_REPORT
        return reasons


def _below(values: Floats, limit: float) -> Floats:
    """AIS marks what it does not know by a value out of range."""
    return np.where((values >= 0) & (values < limit), values, np.nan)


def _hashable(column: pl.Series) -> pl.Series:
    return column if column.dtype.is_integer() or column.dtype.is_float() else as_text(column)
