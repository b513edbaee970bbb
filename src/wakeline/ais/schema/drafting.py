"""A table's columns, from its header and, where names do not settle a role, from its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wakeline.ais.options import Hints
from wakeline.ais.schema import by_values
from wakeline.ais.schema.clock_choice import candidate_clocks, is_local
from wakeline.ais.schema.columns import (
    chosen_columns,
    find_columns,
    is_about_something_else,
    is_mmsi,
    is_usual,
    lists_particulars,
    plain,
    words_in,
)
from wakeline.ais.schema.layout import Layout
from wakeline.ais.schema.names import PARTICULARS, VOYAGE_DATA
from wakeline.ais.schema.providers import Provider
from wakeline.ais.schema.times import Clock
from wakeline.ais.table import EmptyError, NotAisError, Table, UnrelatedError, naming
from wakeline.ais.tally import by_reason
from wakeline.errors import WakelineError

_SAMPLE_ROWS = 20_000
_WORDS = {"id": "MMSI or other id", "lon": "longitude", "lat": "latitude"}
# Words that suggest a role, in a column that was not understood.
_SUGGESTING = {
    "type": r"type|category|gear",
    "length": r"length|loa|size|dim|dimensions?",
}
_PLACE = re.compile(
    r"(?:last|geo)?(?:pos|position|location|coord\w*|lat\w*lo?ng?\w*|lon\w*lat\w*)|.*(?:easting|northing).*|utm.*"
)
_NOT_THE_SHIP = {"message", "msg", "data", "source", "device", "position", "report", "ais", "file"}


@dataclass(frozen=True)
class Draft:
    """A layout whose clock and units are yet to be checked against all the rows."""

    layout: Layout
    notes: tuple[str, ...]
    sample: pl.DataFrame
    lack: str = ""  # why a table of particulars will not do by itself


def draft_layout(table: Table, provider: Provider, hints: Hints) -> Draft:
    found = find_columns(table.header, hints.columns)
    chosen = chosen_columns(table.header, hints.columns)
    sample = _first_rows(table, found.get("time", ()))
    named = "lon" in found and "lat" in found and plain(found["lon"][0]) != "x"
    by_geometry = (
        "geometry" in found
        and "lon" not in chosen
        and (
            not named or sample[found["geometry"][0]].count() > 2 * sample[found["lon"][0]].count()
        )
    )
    for role in ("lon", "lat") if by_geometry else ("geometry",):
        found.pop(role, None)
    taken = {name for names in found.values() for name in names}
    spare = [name for name in table.header if name not in taken]

    columns = _columns(sample, found, chosen, spare)
    spare = [name for name in spare if name not in columns.values()]
    static = lists_particulars(found | columns) and not _hides_positions(sample, spare)
    given = Clock((), hints.time_format, hints.time_zone, year=hints.year)
    times = found.get("time", []), found.get("date", []), [] if "time" in chosen else spare
    missing = [r for r in ("id", *(() if by_geometry else ("lon", "lat"))) if r not in columns]
    try:
        with naming(table):
            clocks = candidate_clocks(sample, *times, given)
    except WakelineError:
        if not missing:
            raise
        clocks = []
    if not (clocks or found.get("time")):
        missing.insert("id" in missing, "time")
    if missing and not static:
        raise _lacking(table, sample, missing, found)
    clocks = [clock for clock in clocks if not is_local(clock, sample)] or clocks
    if clocks and not static and is_local(clocks[0], sample):
        raise WakelineError(
            f"{table.name}: '{clocks[0].columns[-1]}' is a local time; name its zone, as in "
            "--time-zone Europe/Oslo."
        )

    notes = [f"{table.name} has no positions, only particulars."] * static
    notes += [*_inferences(columns, found, chosen), *_not_understood(columns, spare, hints)]
    unwanted = (*PARTICULARS * (not hints.particulars), *VOYAGE_DATA * (not hints.voyage_data))
    by_number = is_mmsi(columns["id"]) or columns["id"] not in taken
    in_radians = not {"rad", "radians"}.isdisjoint(words_in(columns.get("lon", "")))
    layout = Layout(
        {role: name for role, name in columns.items() if role not in unwanted},
        tuple(clocks[:1] if static else clocks),
        provider,
        any_id=provider.any_id or "id" in chosen or not by_number,
        position_unit=hints.position_unit or ("radians" if in_radians else "degrees"),
    )
    lack = str(_lacking(table, sample, missing, found)) if static else ""
    return Draft(layout, tuple(notes), sample, lack)


def _columns(
    sample: pl.DataFrame, found: dict[str, list[str]], chosen: dict[str, str], spare: list[str]
) -> dict[str, str]:
    """One for each role, times aside."""
    columns = by_values.id_column(sample, found.get("id", []), spare)
    columns |= by_values.types(sample, found.get("type", []), found.get("station", []))
    for role, names in found.items():
        if role not in ("id", "type", "station", "time", "date"):
            columns |= by_values.first_filled(sample, role, names)
    columns = {role: name for role, name in columns.items() if name not in chosen.values()}
    columns |= {role: name for role, name in chosen.items() if role not in ("time", "date")}
    if not columns.keys() & {"lon", "lat", "geometry"}:
        columns |= by_values.coordinates(sample, spare)
    columns |= by_values.minutes(sample, columns)
    return columns | by_values.hemispheres(sample, columns)


def _hides_positions(sample: pl.DataFrame, spare: list[str]) -> bool:
    """Whether a table that seems to list ships has positions in a form that was not understood."""
    placing = (name for name in spare if _PLACE.fullmatch(plain(name)))
    return any(placing) or by_values.may_hold_positions(sample)


def _first_rows(table: Table, times: Sequence[str]) -> pl.DataFrame:
    """From the first chunk that has a time, if the table names one."""
    first, skipped = None, Counter[str]()
    for load in table.chunks(table.header, ()):
        chunk = load()
        frame = chunk.frame.filter(pl.any_horizontal(pl.all().is_not_null()))
        first, skipped = frame if first is None and len(frame) else first, skipped + chunk.skipped
        if times and len(frame):
            frame = frame.filter(pl.any_horizontal(frame[name].is_not_null() for name in times))
        if len(frame):
            return frame.head(_SAMPLE_ROWS)
    if first is not None:
        found = find_columns(table.header, {})
        places = (name for role in ("lon", "geometry") for name in found.get(role, ()))
        if not any(first[name].count() for name in places):  # particulars need no time
            return first.head(_SAMPLE_ROWS)
        raise WakelineError(
            f"{table.name}: '{times[0]}' is empty, and time stamps are needed; "
            "name another column with --column time=NAME."
        )
    if len(find_columns(table.header, {})) < 3:
        raise NotAisError(f"{table.name} is not a table of positions.")
    if skipped:
        raise WakelineError(f"{table.name} has no readable row ({by_reason(skipped)}).")
    raise EmptyError(f"{table.name} has a header but no rows.")


def _lacking(
    table: Table, sample: pl.DataFrame, missing: list[str], found: dict[str, list[str]]
) -> WakelineError:
    shown = ", ".join(name[:40] for name in table.header[:30])
    placed = found.keys() & {"lon", "lat", "geometry", "sog", "cog"}
    if (
        (placed and found.keys() & {"id", "time"})
        or by_values.may_hold_positions(sample, in_any_unit=True)
        or _hides_positions(sample, sample.columns)
    ):
        kind = WakelineError
    else:
        kind = UnrelatedError if sample.width > 1 else NotAisError
    return kind(
        f"{table.name} has no {' or '.join(_WORDS.get(role, role) for role in missing)} "
        f"column among {shown}; name it with --column {missing[0]}=NAME."
    )


def _inferences(
    columns: dict[str, str], found: dict[str, list[str]], chosen: dict[str, str]
) -> list[str]:
    said = [
        f"'{name}' for {role}, by "
        + ("the words in its name" if name in found.get(role.split()[0], ()) else "its values")
        for role, name in columns.items()
        if role not in (*chosen, "station") and not is_usual(name, role.removesuffix(" otherwise"))
    ]
    return [f"Took {'; '.join(said)}. --column ROLE=NAME overrides this."] if said else []


def _not_understood(columns: dict[str, str], spare: Sequence[str], hints: Hints) -> list[str]:
    filled = {*columns, *["length"] * ("to_bow" in columns or not hints.particulars)}
    return [
        f"'{name}' was not understood; if it is the ship's {role}"
        f"{' in metres' * (role == 'length')}, give --column '{role}={name}'."
        for role, suggestive in _SUGGESTING.items()
        if role not in filled
        for name in spare
        if any(re.fullmatch(suggestive, word) for word in words_in(name))
        and _NOT_THE_SHIP.isdisjoint(words_in(name))
        and not is_about_something_else(name)
    ]
