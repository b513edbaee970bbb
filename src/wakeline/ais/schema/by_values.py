"""Recognising columns by what they hold."""

import math
import re
from collections.abc import Mapping, Sequence

import polars as pl

from wakeline.ais.identities import canonical_id, is_ship_number
from wakeline.ais.schema.columns import (
    is_about_something_else,
    is_mmsi,
    is_usual,
    plain,
    speed_unit_in,
    words_in,
)
from wakeline.ais.schema.numbers import as_numbers, as_text
from wakeline.ais.schema.path_columns import FILE_NAME

_LOOKED_AT = 200  # values
_MOST = 0.8
_LAST_MESSAGE_TYPE = 27
_FEWEST_ROW_NUMBERS = 5
_SIDES = {"lon": {"E", "W", "EAST", "WEST"}, "lat": {"N", "S", "NORTH", "SOUTH"}}
_SIDE_NAMES = re.compile(r"^(?:[ns]{2}|[ew]{2})|hem|lat|lon|north|east")
_NEGATIVE_SIDE = {"lon": {"w", "west"}, "lat": {"s", "south"}}
_QUADRANTS = {"NE", "NW", "SE", "SW"}
_DEGREES, _ANY_COORDINATE = r"\d[.,]\d{3}", r"\d\.\d+|\d{5,}"
_MMSI_OR_TIME = r"\b\d{9,13}\b|\d:\d\d(?::\d\d)?"


def id_column(sample: pl.DataFrame, named: Sequence[str], spare: Sequence[str]) -> dict[str, str]:
    """An MMSI by name or by value; otherwise an id, and one that repeats if there is one."""
    filled = [name for name in named if sample[name].count()] or named
    if mmsi := [name for name in filled if is_mmsi(name)]:
        return {"id": mmsi[0]}
    unnamed = [n for n in spare if not is_about_something_else(n) and _holds_mmsis(sample[n])]
    others = [name for name in filled if not _numbers_rows(sample[name])]
    others.sort(key=lambda name: not as_text(sample[name]).is_duplicated().any())
    in_rows = [name for name in (*others, *unnamed) if name != FILE_NAME]
    fitting = sorted(in_rows, key=lambda name: not _holds_mmsis(sample[name])) or unnamed
    return {"id": fitting[0]} if fitting else {}


def first_filled(sample: pl.DataFrame, role: str, names: Sequence[str]) -> dict[str, str]:
    """The role's column; for a measure, also one that has a value just where that has none."""
    if role not in ("lon", "lat", "sog", "cog", "heading"):
        return {role: next((name for name in names if _examples(sample[name]).len()), names[0])}
    empty = sample[names[0]].is_null()
    others = [
        name
        for name in names[1:]
        if is_usual(name, role) and len(name) > 1 and (empty | sample[name].is_null()).all()
    ]
    if others and speed_unit_in(others[0]) != speed_unit_in(names[0]):
        return {role: others[0] if empty.all() else names[0]}
    return {role: names[0]} | ({f"{role} otherwise": others[0]} if others else {})


def minutes(sample: pl.DataFrame, columns: Mapping[str, str]) -> dict[str, str]:
    """Columns like `lat_min`, beside whole degrees."""
    return {
        f"{role} {part}": name
        for role in sorted(columns.keys() & _SIDES.keys())
        for part in ("minutes", "seconds")
        for name in sample.columns
        if re.fullmatch(f"{role}[a-z]*{part[:3]}[a-z]*", plain(name))
        and not (as_numbers(sample[columns[role]]) % 1 > 0).any()
    }


def coordinates(sample: pl.DataFrame, spare: Sequence[str]) -> dict[str, str]:
    """Two columns of degrees, if only one of them can be the latitude."""
    fine = [
        name for name in spare if _share(sample[name], r"^\s*-?\d{1,3}[.,]\d{4,}\s*$") > _MOST / 2
    ]
    beyond = [name for name in fine if (as_numbers(sample[name]).abs() > 91).mean() == 1]
    if len(fine) != 2 or len(beyond) != 1:
        return {}
    return {"lon": beyond[0], "lat": next(name for name in fine if name not in beyond)}


def hemispheres(sample: pl.DataFrame, columns: Mapping[str, str]) -> dict[str, str]:
    """Columns of N and S, or E and W, that are named so or stand beside their coordinates."""
    found, beside = dict[str, str](), dict[str, str]()
    for role in sorted(columns.keys() & _SIDES.keys()):
        key, own = f"{role} hemisphere", columns[role]
        if not _NEGATIVE_SIDE[role].isdisjoint(words_in(own)) and "/" not in own:
            found[key] = own
        for name in (name for name in sample.columns if name not in columns.values()):
            named = _SIDE_NAMES.search(plain(name))
            if not (named or abs(sample.columns.index(name) - sample.columns.index(own)) == 1):
                continue
            values = set(_examples(sample[name]).str.strip_chars().str.to_uppercase()) - {""}
            if values and values <= _SIDES[role] | (_QUADRANTS if named else set()):
                (found if named else beside)[key] = name
    # By itself, a column of S or N could as well mean "satellite" or "no".
    return (beside if "lon hemisphere" in beside | found else {}) | found


def types(sample: pl.DataFrame, ship: Sequence[str], message: Sequence[str]) -> dict[str, str]:
    """The columns of the ship's type and of the message's, whose names are often alike."""

    def highest(name: str) -> float:
        """Of its codes; infinity if there are none."""
        codes = as_numbers(_examples(sample[name]).str.strip_prefix("AIS.")).drop_nulls()
        return float(codes.to_numpy().max()) if len(codes) and (codes > 0).all() else math.inf

    vague = [name for name in ship if not re.search("ship|vessel|declared", plain(name))]
    stations = [name for name in message if not _numbers_messages(sample[name])]
    stations += [name for name in vague if highest(name) <= _LAST_MESSAGE_TYPE]
    # Some providers give a code of their own, of one digit, and the type in words beside it.
    kinds = sorted((name for name in ship if name not in stations), key=lambda n: highest(n) < 10)
    found = {"station": stations[0]} if stations else {}
    return found | (first_filled(sample, "type", kinds) if kinds else {})


def may_hold_positions(sample: pl.DataFrame, *, in_any_unit: bool = False) -> bool:
    """Whether most rows have an MMSI or a time, and two numbers like coordinates."""
    cells = [as_text(column.head(_LOOKED_AT)) for column in sample]
    rows = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series()
    rest = rows.str.replace_all(f"(?:{_MMSI_OR_TIME})(?:[.,]\\d+)?", " ")
    numbers = rest.str.count_matches(_ANY_COORDINATE if in_any_unit else _DEGREES)
    return int(((numbers >= 2) & rows.str.contains(_MMSI_OR_TIME)).sum()) > len(rows) / 2


def _examples(column: pl.Series) -> pl.Series:
    text = as_text(column).drop_nulls()
    return text.gather_every(len(text) // _LOOKED_AT + 1)


def _share(column: pl.Series, pattern: str) -> float:
    examples = _examples(column)
    return int(examples.str.contains(pattern).sum()) / max(len(examples), 1)


def _holds_mmsis(column: pl.Series) -> bool:
    ids = [canonical_id(text, any_text=False) for text in _examples(column)]
    return sum(is_ship_number(each or "") for each in ids) > _MOST * len(ids)


def _numbers_messages(column: pl.Series) -> bool:
    """Whether a column like `message_id` counts the messages, and does not give their type."""
    numbers = as_numbers(_examples(column))
    counting = numbers.n_unique() == len(numbers) > _FEWEST_ROW_NUMBERS and numbers.count() > 0
    return counting or bool((numbers > _LAST_MESSAGE_TYPE).sum() > len(numbers) / 20)


def _numbers_rows(column: pl.Series) -> bool:
    text = as_text(column).drop_nulls()
    generic = plain(column.name) in ("id", "objectid", "uid", "identifier")
    unique = len(text) >= _FEWEST_ROW_NUMBERS and not text.is_duplicated().any()
    return generic and unique and not _holds_mmsis(column)
