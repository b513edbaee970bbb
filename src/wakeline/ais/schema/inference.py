"""Working out each table's layout from its header and its first rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl

from wakeline.ais.options import Hints
from wakeline.ais.schema.clock_choice import choose_clock, day_order, is_day_order_open
from wakeline.ais.schema.columns import find_columns, is_mmsi, plain, speed_unit_in
from wakeline.ais.schema.layout import PARTICULARS, Layout
from wakeline.ais.schema.numbers import as_numbers, as_text
from wakeline.ais.schema.providers import provider_of
from wakeline.ais.schema.times import Clock
from wakeline.ais.schema.units import AMPLE_LEGS, PER_KNOT, Legs
from wakeline.ais.table import EmptyError, NotAisError, Table
from wakeline.ais.tally import Tally, by_reason
from wakeline.errors import WakelineError

Verdict = TypeVar("Verdict")

_ENOUGH_ROWS = 500_000  # if these show no ship under way, units go unchecked
_LAST_MESSAGE_TYPE = 27


@dataclass(frozen=True)
class Survey:
    """What one table shows by itself. None marks what it leaves open."""

    table: Table
    layout: Layout
    speed_unit: str | None
    course_unit: str | None


class Surveyor:
    """Looks at tables one by one. What one leaves open, others with its header settle."""

    def __init__(self, hints: Hints, tally: Tally) -> None:
        self._hints, self._tally = hints, tally
        self._alike: defaultdict[tuple[str, ...], list[Survey]] = defaultdict(list)
        self._spare_fixes: defaultdict[tuple[str, ...], list[pl.DataFrame]] = defaultdict(list)

    def add(self, table: Table) -> None:
        found = self._columns(table)
        layout, fixes, legs = None, list[pl.DataFrame](), None
        open_order = False
        for frame in self._frames(table, found):
            with naming(table):
                layout = layout or self._draft(table, found, frame)
                if open_order := open_order or is_day_order_open(layout.clock, frame):
                    clock = replace(layout.clock, day_first=day_order(layout.clock, frame))
                    layout, open_order = replace(layout, clock=clock), clock.day_first is None
            looking = self._checks_units(layout) and sum(len(f) for f in fixes) < _ENOUGH_ROWS
            if looking and (legs is None or len(legs) < AMPLE_LEGS):
                fixes.append(_fixes(layout, frame))
                legs = Legs.of(pl.concat(fixes))
                looking = len(legs) < AMPLE_LEGS
            if not (looking or open_order):
                break
        assert layout is not None
        units = (None, None) if legs is None else (legs.speed_unit(), legs.course_unit())
        self._alike[table.header].append(Survey(table, layout, *units))
        spare = self._spare_fixes[table.header]
        if None in units and sum(map(len, spare)) < _ENOUGH_ROWS:
            spare += fixes

    def layouts(self) -> Iterator[tuple[Table, Layout]]:
        used = {plain(name) for header in self._alike for name in header}
        for role, name in self._hints.columns.items():
            if self._alike and plain(name) not in used:
                raise WakelineError(f"--column {role}={name} names no column of the input.")
        for header, surveys in self._alike.items():
            spare = pl.concat(self._spare_fixes[header] or [pl.DataFrame()])
            pooled = Legs.of(spare) if len(spare) else None
            day_first = _agreed([survey.layout.clock.day_first for survey in surveys])
            speed_unit = _agreed([survey.speed_unit for survey in surveys])
            course_unit = _agreed([survey.course_unit for survey in surveys])
            if pooled is not None:
                speed_unit = pooled.speed_unit() or speed_unit
                course_unit = pooled.course_unit() or course_unit
            for survey in surveys:
                layout = survey.layout
                if layout.clock.day_first is None:
                    layout = replace(layout, clock=replace(layout.clock, day_first=day_first))
                with naming(survey.table):
                    layout = self._with_speed(
                        layout, survey.speed_unit or speed_unit, spare, pooled
                    )
                yield survey.table, self._with_course(layout, survey.course_unit or course_unit)

    def _columns(self, table: Table) -> dict[str, list[str]]:
        found = find_columns(table.header, self._hints.columns)
        named = "lon" in found and "lat" in found
        if "geometry" in found and (not named or plain(found["lon"][0]) == "x"):
            unused = ["lon", "lat"]
        else:
            unused = ["geometry"]
        if not self._hints.particulars:
            unused += PARTICULARS
        found = {role: names for role, names in found.items() if role not in unused}
        needed = ("id", "time", "geometry") if "geometry" in found else ("id", "time", "lon", "lat")
        if missing := [role for role in needed if role not in found]:
            words = {"id": "MMSI or other id", "lon": "longitude", "lat": "latitude"}
            shown = ", ".join(name[:40] for name in table.header[:30])
            raise (NotAisError if len(missing) > 2 else WakelineError)(
                f"{table.name} has no {' or '.join(words.get(role, role) for role in missing)} "
                f"column among {shown}; name it with --column {missing[0]}=NAME."
            )
        return found

    def _frames(self, table: Table, found: dict[str, list[str]]) -> Iterator[pl.DataFrame]:
        """The chunks that hold times. There is at least one."""
        roles = [role for role in found if role not in (*PARTICULARS, "station", "nav_status")]
        wanted = list(dict.fromkeys(name for role in roles for name in found[role]))
        rows, timed, skipped = 0, False, Counter[str]()
        for load in table.chunks(wanted, ()):
            chunk = load()
            frame = chunk.frame.filter(pl.any_horizontal(pl.all().is_not_null()))
            rows, skipped = rows + len(frame), skipped + chunk.skipped
            if any(frame[name].count() for name in found["time"]):
                timed = True
                yield frame
            elif not timed and rows + skipped.total() > _ENOUGH_ROWS:
                break
        if timed:
            return
        if rows:
            raise WakelineError(
                f"{table.name}: '{found['time'][0]}' is empty, and time stamps are needed; "
                "name another column with --column time=NAME."
            )
        if skipped:
            raise WakelineError(f"{table.name} has no readable row ({by_reason(skipped)}).")
        raise EmptyError(f"{table.name} has a header but no rows.")

    def _draft(self, table: Table, found: dict[str, list[str]], sample: pl.DataFrame) -> Layout:
        hints, provider = self._hints, provider_of([plain(name) for name in table.header])
        given = Clock((), hints.time_format, hints.time_zone, provider.day_first)
        columns = {role: names[0] for role, names in found.items() if role not in ("time", "date")}
        if "type" not in hints.columns and plain(columns.get("type", "")) == "type":
            codes = as_numbers(sample[columns["type"]]).drop_nulls()
            if len(codes) and codes.is_between(1, _LAST_MESSAGE_TYPE).all():
                columns.setdefault("station", columns.pop("type"))
        any_id = provider.any_id or not is_mmsi(columns["id"]) or "id" in hints.columns
        layout = Layout(columns, choose_clock(sample, found, given), provider, any_id)
        lon, _ = layout.place(sample)
        # Far from the Pacific and the Americas, a longitude over 180 is only a mistake.
        east_to_360 = ((lon > 100) & (lon <= 360) & (lon != 181)).mean() > 0.05 and not (
            lon < 0
        ).any()
        return replace(layout, east_to_360=bool(east_to_360) and not provider.units_known)

    def _checks_units(self, layout: Layout) -> bool:
        return not layout.provider.units_known and bool({"sog", "cog"} & layout.columns.keys())

    def _with_speed(
        self, layout: Layout, implied: str | None, fixes: pl.DataFrame, legs: Legs | None
    ) -> Layout:
        if "sog" not in layout.columns or self._hints.speed_unit:
            return replace(layout, speed_unit=self._hints.speed_unit or "knots")
        name = layout.columns["sog"]
        stated, remedy = speed_unit_in(name), f"give --speed-unit ({', '.join(PER_KNOT)})."
        if stated and implied and not 0.8 < PER_KNOT[stated] / PER_KNOT[implied] < 1.25:
            raise WakelineError(
                f"'{name}' says {stated} but the positions imply {implied}; {remedy}"
            )
        if stated is None and implied is None and legs is not None:
            speeds = fixes["sog"].filter(fixes["sog"].is_between(0.5, 1022))
            if (~speeds.is_between(0, 102.4)).sum() > max(2, len(speeds) / 4):
                raise WakelineError(f"the speeds in '{name}' are too high to be knots; {remedy}")
            if len(legs.ratios) >= AMPLE_LEGS and not 0.6 < (ratio := np.median(legs.ratios)) < 1.6:
                self._tally.note(
                    f"'{name}' is read as knots, yet is {ratio:.2g} times the speed that the "
                    f"positions imply; if it is in another unit, {remedy}"
                )
        unit = stated or implied or "knots"
        if unit != "knots":
            reason = "its name says" if stated else "the positions show"
            words = "tenths of a knot" if unit == "tenths" else unit
            self._tally.note(f"Converted '{name}' to knots: {reason} that it is in {words}.")
        return replace(layout, speed_unit=unit)

    def _with_course(self, layout: Layout, unit: str | None) -> Layout:
        if missing := [role.upper() for role in ("sog", "cog") if role not in layout.columns]:
            self._tally.note(f"No {' or '.join(missing)} column: derived from the positions.")
        if unit in (None, "degrees") or layout.provider.signed_bits:
            return layout
        self._tally.note(
            f"Converted '{layout.columns['cog']}' to degrees: the positions imply {unit}."
        )
        # A heading cannot be checked against the positions, and may well share the odd unit.
        unsure = "heading" if unit == "radians" else None
        columns = {role: name for role, name in layout.columns.items() if role != unsure}
        return replace(layout, columns=columns, course_unit=unit or "degrees")


@contextmanager
def naming(table: Table) -> Iterator[None]:
    """Put the table's name before what is wrong with its content."""
    try:
        yield
    except WakelineError as error:
        raise WakelineError(f"{table.name}: {error}") from error


def _agreed(verdicts: Sequence[Verdict | None]) -> Verdict | None:
    distinct = set(verdicts) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _fixes(layout: Layout, frame: pl.DataFrame) -> pl.DataFrame:
    # Either order of day and month serves for measuring short legs.
    clock = replace(layout.clock, day_first=layout.clock.day_first is not False)
    lon, lat = layout.place(frame)
    ship = as_text(frame[layout.columns["id"]]).hash()
    fixes = pl.DataFrame({"id": ship, "time": clock.seconds(frame), "lon": lon, "lat": lat})
    fixes = fixes.with_columns(sog=layout.raw(frame, "sog"), cog=layout.raw(frame, "cog"))
    return fixes.filter((np.abs(lat) <= 90) & (np.abs(lon) <= 180), pl.col("time").is_finite())
