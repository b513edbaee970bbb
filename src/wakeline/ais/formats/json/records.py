"""Finding the records in a JSON value, whatever is wrapped around them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from wakeline.ais.formats.json.keys import (
    ERROR,
    LATITUDE,
    MMSI,
    PLACE,
    REPORT,
    SENTENCE,
    TIME,
    subject,
    subjects,
)
from wakeline.ais.tally import ERROR_ANSWER, MALFORMED

Record = dict[str, Any]

# Python writes NaN and Infinity, which are not JSON.
DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)

_LONGEST_INHERITED = 200  # characters; a licence's text need not be copied to every row


@dataclass
class Outer:
    """The members of the objects around some records, such as the ship that a track is of."""

    members: Record = field(default_factory=dict)
    parent: Outer | None = None
    _by_subjects: dict[int, Record] = field(default_factory=dict)

    def applied_to(self, record: Record) -> Record:
        if self.parent is None:
            return record
        own = subjects(record) & (MMSI | TIME)
        if own not in self._by_subjects:
            self._by_subjects[own] = self._inherited(own)
        return self._by_subjects[own] | record

    def under(self, key: str) -> Outer:
        """For what lies under a key, which may itself be an MMSI or a time."""
        if re.fullmatch(r"\d{9}", key):
            return Outer({"mmsi": key}, self)
        return Outer({"time": key}, self) if re.match(r"\d{10}|\d{4}-\d\d-", key) else self

    def _inherited(self, own: int) -> Record:
        members = self.members
        if members.get("type") == "FeatureCollection":  # its name and type are the layer's
            members = {key: members[key] for key in members.keys() - {"name", "type"}}
        if isinstance(members.get("properties"), dict):
            members = members | members["properties"] | {"properties": []}
        members = _without(members, PLACE | ERROR)
        members = _without(self.parent.applied_to(members) if self.parent else members, own & TIME)
        if own & MMSI and not subjects(members) & MMSI:  # about an answer, not about one ship
            return {key: value for key, value in members.items() if subject(key) & TIME}
        return members


@dataclass
class Unpacker:
    """Turns values into records, and remembers what else it met."""

    skipped: Counter[str] = field(default_factory=Counter)
    complaint: str | None = None  # from a provider's error answer
    reference_systems: set[str] = field(default_factory=set)

    def records(self, value: Any, outer: Outer, any_rows: bool = False) -> Iterator[Record]:
        """With `any_rows`, an array of objects holds the records even if its keys say nothing."""
        if type(value) is dict:
            yield from self._of_object(value, outer, any_rows)
        elif type(value) is not list:
            self.skipped[MALFORMED] += 1
        elif value and not any(type(item) is dict for item in value) and type(value[0]) is not list:
            yield outer.applied_to(_named_cells(value, outer.members))
        else:
            for item in value:
                yield from self.records(item, outer)

    def take_crs(self, members: Record) -> None:
        crs = members.get("crs")
        if type(crs) is dict or (type(crs) is str and "EPSG" in crs.upper()):  # not a course
            self.reference_systems.add(_text_in(members.pop("crs"), but="type")[:80])

    def _of_object(self, members: Record, outer: Outer, any_rows: bool) -> Iterator[Record]:
        for key, value in members.items():
            if type(value) is str and value.startswith("{"):  # a message broker's payload
                with suppress(ValueError):
                    members[key] = DECODER.decode(value)
        nested = {key: value for key, value in members.items() if type(value) in (dict, list)}
        self.take_crs(members)
        if type(members.get("geometry")) is dict:
            self.take_crs(members["geometry"])
        rows = {key: value for key, value in nested.items() if holds_records(key, value, members)}
        if nested and _is_by_column(members):
            yield from _transposed(members, outer)
        elif rows or not subjects(members) & REPORT:
            yield from self._of_wrapper(members, rows, outer, any_rows)
        else:
            yield outer.applied_to(members)

    def _of_wrapper(
        self, members: Record, rows: Record, outer: Outer, any_rows: bool
    ) -> Iterator[Record]:
        errors = {key: value for key, value in members.items() if subject(key) == ERROR}
        if any(errors.values()) and not rows:
            self.skipped[ERROR_ANSWER] += 1
            self.complaint = (_text_in(errors) or _text_in(members))[:200]
            return
        if any_rows and not rows:
            rows = {key: value for key, value in members.items() if _holds_objects(value)}
        inner = Outer({key: value for key, value in members.items() if key not in rows}, outer)
        for key, value in rows.items():
            yield from self.records(value, inner.under(key), any_rows)
        is_header_or_empty = (errors or [] in members.values()) and not _may_be_fix(members)
        if not (rows or is_header_or_empty):
            yield outer.applied_to(members)


def holds_records(key: str, value: Any, beside: Record) -> bool:
    """Whether a member is, or leads to, many reports, and is not a detail of one."""
    if type(value) is dict:
        if key[:1].isdigit() and subjects(value) & REPORT:
            return True
        inner = (item for item in value.items() if type(item[1]) in (dict, list))
        return _is_by_column(value) or any(holds_records(*item, value) for item in inner)
    if type(value) is not list or key == "coordinates":
        return False
    return any(_is_row(item, beside) or holds_records("", item, beside) for item in value)


def _is_row(item: Any, beside: Record) -> bool:
    if type(item) is list:
        has_names = bool(_cell_names(beside) or subjects(beside) & MMSI)
        return has_names and len(item) > 2 and not subjects(beside) & PLACE
    own = subjects(item) if type(item) is dict else 0
    if own & SENTENCE or (own & PLACE and own & TIME):
        return True
    # Beside a position, further ones without a time are waypoints or receivers.
    return bool(own & REPORT) and not subjects(beside) & PLACE


def _may_be_fix(members: Record) -> bool:
    """Whether, under keys that say nothing, there may be a longitude and a latitude."""
    return len(re.findall(r"(?<![\d:.])\d{1,3}\.\d", _text_in(members))) >= 2


def _holds_objects(value: Any) -> bool:
    if type(value) is dict:
        return any(map(_holds_objects, value.values()))
    return type(value) is list and any(type(item) is dict for item in value)


def _cell_names(beside: Record) -> list[str]:
    names = beside.get("columns") or beside.get("fields") or beside.get("header")
    if type(names) is not list:
        return []
    return [str(name.get("name") if type(name) is dict else name) for name in names]


def _named_cells(cells: list[Any], beside: Record) -> Record:
    names = _cell_names(beside)
    if len(names) != len(cells):
        names = [f"column {number}" for number in range(1, len(cells) + 1)]
    return dict(zip(names, cells, strict=True))


def _is_by_column(members: Record) -> bool:
    """Whether latitude is a whole column, as pandas writes by default."""
    return any(
        type(value) is list or (type(value) is dict and next(iter(value), "")[:1].isdigit())
        for key, value in members.items()
        if subject(key) == LATITUDE
    )


def _transposed(members: Record, outer: Outer) -> Iterator[Record]:
    lat = next(v for k, v in members.items() if subject(k) == LATITUDE and type(v) in (dict, list))
    columns = {k: v for k, v in members.items() if type(v) is type(lat) and _covers(v, lat)}
    inner = Outer({key: value for key, value in members.items() if key not in columns}, outer)
    for index in lat if type(lat) is dict else range(len(lat)):
        record = {name: column[index] for name, column in columns.items()}
        yield inner.under(str(index)).applied_to(record)


def _covers(column: Any, lat: Any) -> bool:
    return bool(column.keys() >= lat.keys() if type(lat) is dict else len(column) == len(lat))


def _without(members: Record, unwanted: int) -> Record:
    return {
        key: _without(value, unwanted) if type(value) is dict else value
        for key, value in members.items()
        if not subject(key) & unwanted
        and type(value) is not list
        and not (type(value) is str and len(value) > _LONGEST_INHERITED)
    }


def _text_in(value: Any, but: str = "") -> str:
    if type(value) is dict:
        value = [inner for key, inner in value.items() if key != but]
    if type(value) is list:
        return " ".join(filter(None, (_text_in(item, but) for item in value)))
    return "" if value is None or type(value) is bool else str(value)
