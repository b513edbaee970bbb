"""Who sent a report: its id, and whether it is a ship."""

import re
from functools import lru_cache

from wakeline.ais.tally import DropReason

_STATIONS = (
    (DropReason.STATIC_REPORT, r"^(5|24)(\.0)?$|static"),
    (
        DropReason.NOT_A_SHIP,
        r"^(4|9|11|21)(\.0)?$|base|aton|aids? ?to|airborne|aircraft|transponder|pirb|overboard",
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
    if scientific := re.fullmatch(r"\d[.,](\d+)[eE]\+?(0?\d|1[0-5])", text):
        # 3.67E+08 stands for a million different ships.
        number = float(text.replace(",", "."))
        if len(scientific[1]) < int(scientific[2]) - 2 or not number.is_integer():
            return None
        text = str(int(number))
    if any_text:
        return None if text.lower() in _NOTHING else text
    if re.fullmatch(r"\d{1,3}([,.'\s]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    digits = re.fullmatch(r"0*([1-9]\d{0,8})", text, re.ASCII)
    return digits[1] if digits else None


def is_ship_number(mmsi: str) -> bool:
    """Whether an MMSI is of the kinds that are given to ships and their boats."""
    country = mmsi[2:5] if mmsi.startswith("98") else mmsi[:3]
    return len(mmsi) == 9 and "201" <= country <= "775"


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
