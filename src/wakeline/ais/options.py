"""What the user says about the input: how to read it, and which part is wanted."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self, TypedDict

import polars as pl

from wakeline.ais.identities import canonical_id
from wakeline.ais.schema.columns import parse_choices
from wakeline.ais.schema.units import POSITION_UNITS, parse_speed_unit
from wakeline.ais.ship_types import CLASSES, class_of
from wakeline.errors import WakelineError
from wakeline.geo.area import Area


class Options(TypedDict, total=False):
    """Keywords named like the command's options."""

    bbox: str | Sequence[float] | None
    area: Area | str | os.PathLike[str] | None
    start: str | date | None
    end: str | date | None
    mmsi: int | str | Iterable[int | str] | None
    type: int | str | Iterable[int | str] | None
    columns: Mapping[str, str] | Iterable[str] | None
    time_format: str | None
    time_zone: str | None
    speed_unit: str | None
    position_unit: str | None
    year: int | None
    encoding: str | None
    particulars: bool  # False skips names, call signs, IMO numbers and sizes, which is faster
    voyage_data: bool  # and draughts and destinations


@dataclass(frozen=True)
class Hints:
    """Answers to what a file leaves open."""

    columns: dict[str, str]
    time_format: str | None
    time_zone: str | None
    speed_unit: str | None
    position_unit: str | None
    year: int | None
    encoding: str | None
    particulars: bool
    voyage_data: bool

    @classmethod
    def of(cls, options: Options) -> Self:
        unit, zone = options.get("speed_unit"), options.get("time_zone")
        if zone is not None:
            try:
                pl.Series([0]).cast(pl.Datetime("us")).dt.replace_time_zone(zone)
            except pl.exceptions.PolarsError as error:
                raise WakelineError(
                    f"'{zone}' is not a time zone; write --time-zone like Europe/Oslo."
                ) from error
        angles, year = options.get("position_unit"), options.get("year")
        if angles not in (None, *POSITION_UNITS):
            raise WakelineError(f"--position-unit must be degrees or radians, not '{angles}'.")
        if year is not None and year not in range(1980, 2100):
            raise WakelineError(f"Write --year like 2024, not {year!r}.")
        if (encoding := options.get("encoding")) is not None:
            try:
                "a".encode(encoding)
            except (LookupError, UnicodeError) as error:
                raise WakelineError(
                    f"'{encoding}' is not an encoding; write --encoding like gbk or cp1251."
                ) from error
        return cls(
            parse_choices(options.get("columns")),
            options.get("time_format"),
            zone,
            None if unit is None else parse_speed_unit(unit),
            angles,
            year,
            encoding,
            options.get("particulars", True),
            options.get("voyage_data", True),
        )


@dataclass(frozen=True)
class Selection:
    """Which rows are wanted. None asks for all."""

    area: Area | None = None
    start: float | None = None
    end: float | None = None
    ids: frozenset[str] | None = None
    types: frozenset[str] | None = None

    @classmethod
    def of(cls, options: Options) -> Self:
        start, end = (
            _instant(options.get("start"), "--start"),
            _instant(options.get("end"), "--end"),
        )
        if start is not None and end is not None and start >= end:
            raise WakelineError("--end must be later than --start.")
        ids, types = _words(options.get("mmsi")), _words(options.get("type"))
        numbers = (canonical_id(word, any_text=False) or word for word in ids)
        return cls(
            _area(options),
            start,
            end,
            None if options.get("mmsi") is None else frozenset([*ids, *numbers]),
            None if options.get("type") is None else frozenset(map(_ship_class, types)),
        )

    @property
    def limits_vessels(self) -> bool:
        return (self.ids, self.types) != (None, None)

    @property
    def limits_positions(self) -> bool:
        return (self.area, self.start, self.end) != (None, None, None)


def _area(options: Options) -> Area | None:
    bbox, area = options.get("bbox"), options.get("area")
    if bbox is not None and area is not None:
        raise WakelineError("Give --bbox or --area, not both.")
    if bbox is not None:
        return Area.from_bbox(bbox)
    if area is None or isinstance(area, Area):
        return area
    from wakeline.ais.shape_file import read_shapes

    return Area.from_shapes(read_shapes(area))


def _instant(given: str | date | None, option: str) -> float | None:
    """Epoch seconds. A bare date means its start, or for `--end` the whole of that day."""
    if given is None:
        return None
    if not isinstance(given, date):
        given = str(given)
        try:
            given = (date if len(given) <= 10 else datetime).fromisoformat(given)
        except ValueError as error:
            raise WakelineError(
                f"Write {option} like 2024-05-17 or 2024-05-17T12:30, not '{given}'."
            ) from error
    if not isinstance(given, datetime):
        midnight = datetime.combine(given, time(), UTC)
        return midnight.timestamp() + timedelta(days=option == "--end").total_seconds()
    return (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp()


def _words(given: int | str | Iterable[int | str] | None) -> list[str]:
    if given is None:
        return []
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


def _ship_class(word: str) -> str:
    if name := class_of(word):
        return name
    raise WakelineError(f"--type takes a type code or one of {', '.join(CLASSES)}, not '{word}'.")
