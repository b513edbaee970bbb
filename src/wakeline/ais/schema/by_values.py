"""Recognising columns by what they hold."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from wakeline.ais.identities import canonical_id, is_ship_number
from wakeline.ais.schema.columns import is_about_something_else, is_mmsi, plain
from wakeline.ais.schema.numbers import as_numbers, as_text

_LOOKED_AT = 200  # values
_MOST = 0.8
_LAST_MESSAGE_TYPE = 27
_FEWEST_ROW_NUMBERS = 5
_SIDES = {"lon": {"E", "W", "EAST", "WEST"}, "lat": {"N", "S", "NORTH", "SOUTH"}}
_SIDE_NAMES = re.compile(r"^(?:[ns]{2}|[ew]{2})|hem|lat|lon|north|east")
_COORDINATE = r"\d[.,]\d{3}"
_MMSI_OR_TIME = r"\d{9}|\d:\d\d"


def id_column(sample: pl.DataFrame, named: Sequence[str], spare: Sequence[str]) -> dict[str, str]:
    """An MMSI if there is one; otherwise an id that repeats, as a row's number does not."""
    filled = [name for name in named if sample[name].count()] or named
    if mmsi := [name for name in filled if is_mmsi(name)]:
        return {"id": mmsi[0]}
    unnamed = [n for n in spare if not is_about_something_else(n) and _holds_mmsis(sample[n])]
    fitting = [name for name in (*filled, *unnamed) if not _counts_rows(sample[name])]
    repeating = [name for name in fitting if as_text(sample[name]).is_duplicated().any()]
    return {"id": (repeating or fitting)[0]} if fitting else {}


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
    found, beside = {}, {}
    for role in columns.keys() & _SIDES.keys():
        for name in (name for name in sample.columns if name not in columns.values()):
            values = set(_examples(sample[name]).str.strip_chars().str.to_uppercase()) - {""}
            if not (values and values <= _SIDES[role]):
                continue
            if _SIDE_NAMES.search(plain(name)):
                found[f"{role}_side"] = name
            elif abs(sample.columns.index(name) - sample.columns.index(columns[role])) == 1:
                beside[f"{role}_side"] = name
    # By itself, a column of S or N could as well mean "satellite" or "no".
    return (beside if "lon_side" in beside | found else {}) | found


def holds_message_types(sample: pl.DataFrame, name: str | None) -> bool:
    if name is None or plain(name.rpartition(".")[2]) != "type":
        return False
    codes = as_numbers(sample[name]).drop_nulls()
    return bool(len(codes) and codes.is_between(1, _LAST_MESSAGE_TYPE).all())


def may_hold_positions(sample: pl.DataFrame) -> bool:
    """Whether many rows have two numbers like coordinates, and an MMSI or a time."""
    cells = [as_text(column.head(_LOOKED_AT)) for column in sample]
    rows = pl.select(pl.concat_str(cells, separator=" ", ignore_nulls=True)).to_series()
    # The fractions of a second in a time stamp are not coordinates.
    numbers = rows.str.replace_all(r"(:\d\d|\d{9})[.,]\d+", "$1").str.count_matches(_COORDINATE)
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


def _counts_rows(column: pl.Series) -> bool:
    numbers = as_text(column).cast(pl.Int64, strict=False)
    if len(numbers) < _FEWEST_ROW_NUMBERS or numbers.has_nulls() or _holds_mmsis(column):
        return False
    return bool((numbers.diff().drop_nulls() == 1).all())
