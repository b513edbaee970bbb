"""Who sent a report: its id, and whether it is a ship."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from wakeline.ais.tally import DropReason

_STATIONS = (
    (DropReason.STATIC_REPORT, r"^(ais\.)?(5|24)(\.0)?$|static"),
    (
        DropReason.NOT_A_SHIP,
        r"^(ais\.)?(4|9|11|21)(\.0)?$|"
        r"base|aton|aids? ?to|airborne|aircraft|transponder|pirb|overboard",
    ),
)
# The first match wins.
_STATUS_WORDS = {
    8: "sail",
    0: "engine|^under ?way$",
    1: "anchor",
    2: "not under command",
    3: "restricted",
    4: "dra(ugh|f)t",
    5: "moored",
    6: "aground",
    7: "fishing",
    11: r"astern|\[11\]",
    12: r"pushing|alongside|\[12\]",
    14: "sart",
}
_SCIENTIFIC = re.compile(r"\d[.,](\d+)[eE]\+?(0?\d|1[0-5])")
_FEWEST_ROUNDED = 6  # one id in eight survives rounding by chance
_NOTHING = frozenset(("", "na", "n/a", "nan", "null", "none", "unknown", "\\n", "-", "#n/a"))


def canonical_id(text: str | None, *, any_text: bool) -> str | None:
    """An id as its shortest text, or None if it is not valid. An MMSI has at most nine digits."""
    if text is None:
        return None
    if len(text) == 9 and text.isascii() and text.isdigit() and text[0] != "0":
        return text
    # Spreadsheets mark text as '123 or ="123", and turn integers into 123.0.
    text = re.sub(r'^="(.*)"$|^\'(?=[\d=+@-])', lambda found: found[1] or "", text.strip())
    text = re.sub(r"^(\d+)[.,]00?$", r"\1", text)
    if scientific := _SCIENTIFIC.fullmatch(text):
        # 3.67E+08 stands for a million different ships.
        number = float(text.replace(",", "."))
        if len(scientific[1]) < min(int(scientific[2]), 3) or not number.is_integer():
            return None
        text = str(int(number))
    if any_text:
        return None if text.lower() in _NOTHING else text
    if re.fullmatch(r"\d{1,3}([,.'\s]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    if digits := re.fullmatch(r"0*([1-9]\d{0,8})", text, re.ASCII):
        return digits[1]
    # As in "IMO 9074729 / 219000001".
    among = re.findall(r"(?<![\w.,+-])[1-9]\d{8}(?![\w.,])", text, re.ASCII)
    return among[0] if len(among) == 1 else None


def rounded_id(texts: pl.Series, *, are_mmsis: bool) -> str | None:
    """An example, if a spreadsheet or a 32-bit float has cost these distinct ids their digits."""
    lettered = texts.filter(texts.str.contains("[eE]")).str.strip_chars()
    scientific = list(filter(None, map(_SCIENTIFIC.fullmatch, lettered)))
    # Some programs write every digit that is not a trailing zero; one id then shows them all.
    short = [found[0] for found in scientific if 3 <= len(found[1]) < int(found[2])]
    if short and all(len(found[1]) < int(found[2]) for found in scientific):
        return min(short)
    values = texts.cast(pl.Float64, strict=False).unique()
    numbers = values.filter(values.is_between(1e8, 1e9)).to_numpy().astype(np.int64)
    if not are_mmsis or np.count_nonzero(numbers % 100) < _FEWEST_ROUNDED:
        return None
    singles = numbers.astype(np.float32)
    as_printed = pl.Series(singles).cast(pl.String).cast(pl.Float64).to_numpy()
    return str(numbers.min()) if ((singles == numbers) | (as_printed == numbers)).all() else None


def is_ship_number(mmsi: str) -> bool:
    """Whether an MMSI is of the kinds that are given to ships and their boats."""
    country = mmsi[2:5] if mmsi.startswith("98") else mmsi[:3]
    return len(mmsi) == 9 and "201" <= country <= "775"


def is_other_station(mmsi: str, station: str | None) -> bool:
    """Whether an MMSI is a beacon's or, unless its message says "ship", an aid's or aircraft's."""
    if len(mmsi) != 9:
        return False
    country = mmsi[3:6] if mmsi.startswith("111") else mmsi[2:5] if mmsi.startswith("99") else ""
    return mmsi.startswith(("970", "972", "974")) or ("201" <= country <= "775" and not station)


@lru_cache(maxsize=1024)
def is_long_range(station: str | None) -> bool:
    """Message 27 gives its position to a tenth of a minute only."""
    return station in ("27", "27.0", "AIS.27") or "longrange" in (station or "").lower().replace(
        " ", ""
    )


@lru_cache(maxsize=1024)
def station_drop_reason(station: str | None) -> DropReason:
    """By a message type or a word such as "Base Station"."""
    text = (station or "").strip().lower()
    return next((reason for reason, words in _STATIONS if re.search(words, text)), DropReason.KEPT)


@lru_cache(maxsize=1024)
def status_code(status: str | None) -> int:
    """The navigational status from its code or its words; -1 if unknown."""
    text = (status or "").strip().lower().replace("_", " ")
    if code := re.match(r"\d{1,2}\b", text, re.ASCII):
        return int(code[0]) if int(code[0]) < 15 else -1
    return next((code for code, words in _STATUS_WORDS.items() if re.search(words, text)), -1)
