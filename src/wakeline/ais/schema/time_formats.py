"""Working out a strftime format from one written time."""

import re
from functools import lru_cache

# Stand-ins for the fields of a date like 03/04/24, whose order is settled elsewhere.
FIRST, SECOND, THIRD = "{0}", "{1}", "{2}"
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
ORDERS = {
    DAY_FIRST: ("%d", "%m", "%y"),
    MONTH_FIRST: ("%m", "%d", "%y"),
    YEAR_FIRST: ("%y", "%m", "%d"),
}

# The abbreviations that mean one thing the world over, as CST, IST and BST do not.
_HOURS_EAST = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "WET": 0}
_HOURS_EAST |= {"WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8}
_HOURS_EAST |= {"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ZONE_OFFSETS = {f" {zone}": f" {hours:+03}:00" for zone, hours in _HOURS_EAST.items()}

_WEEKDAYS = ((r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(,? )", r"%a\1"), ("", ""))
_DATES = (
    (r"\d{4}([-/.])\d\d?\1\d\d?", r"%Y\1%m\1%d"),
    (r"\d\d?([-/.])\d\d?\1\d{4}", rf"{FIRST}\1{SECOND}\1%Y"),
    (r"\d\d?([-/.])\d\d?\1\d\d(?=\Z|[ ,T_])", rf"{FIRST}\1{SECOND}\1{THIRD}"),
    (r"\d{4}年\d\d?月\d\d?日", "%Y年%m月%d日"),
    (r"\d{8}", "%Y%m%d"),
    (r"\d\d?([-/ ]?)[a-z]{3,9}\1\d{4}", r"%d\1%B\1%Y"),
    (r"\d\d?([-/ ])[a-z]{3,9}\1\d\d", r"%d\1%B\1%y"),
    (r"[a-z]{3,9} +\d\d?(,? )\d{4}", r"%B %d\1%Y"),
    # Without a year.
    (r"\d\d?([-/])\d\d?(?= +\d\d?:)", rf"{FIRST}\1{SECOND}"),
    (r"[01]\d[0-3]\d(?= +\d\d?:)", "%m%d"),
    (r"\d\d?([- ])[a-z]{3,9}(?= +\d\d?:)", r"%d\1%B"),
    (r"[a-z]{3,9} +\d\d?(?= +\d\d?:\S+$)", "%B %d"),
)
_CLOCKS = (
    (r"(T|_|:|,? +)\d\d?([:.])\d\d\2\d\d(?:\.\d+)?( ?)[AP]M", r"\1%I\2%M\2%S%.f\3%p"),
    (r"(T|_|:|,? +)\d\d?([:.])\d\d( ?)[AP]M", r"\1%I\2%M\3%p"),
    (r"(T|_|:|,? +)\d\d?([-:.])\d\d\2\d\d\.\d+", r"\1%H\2%M\2%S%.f"),
    (r"(T|_|:|,? +)\d\d?([-:.])\d\d\2\d\d", r"\1%H\2%M\2%S"),
    (r"(T|_|:|,? +)\d\d?([:.])\d\d", r"\1%H\2%M"),
    (r"(T|_| )\d{6}(?:\.\d+)?", r"\1%H%M%S%.f"),
    ("", ""),
)
_ZONES = (
    (r"( ?(?:UTC|GMT)?)[+-]\d\d(?::?\d\d)?((?: UTC)?)", r"\1%#z\2"),
    (r"( ?(?:Z|UTC|GMT))", r"\1"),
    ("", ""),
)


@lru_cache(maxsize=256)
def format_of(time: str) -> str | None:
    """The format that this time is written in, if it is a usual one."""
    pieces = []
    for choices in (_WEEKDAYS, _DATES, _CLOCKS, _ZONES):
        for pattern, piece in choices:
            if found := re.match(pattern, time, re.IGNORECASE):
                pieces.append(found.expand(piece))
                time = time[found.end() :]
                break
        else:
            return None
    return None if time else "".join(pieces)


def names_zone(written_as: str) -> bool:
    return bool(re.search(r"(?:%[#:]?z|Z|UTC|GMT|%s|%\+)$", written_as))


def lacks_year(written_as: str) -> bool:
    return not re.search(r"%-?[YyFDGgsc+xv]|\{2\}", written_as)


def lacks_time_of_day(written_as: str) -> bool:
    return not re.search("%-?[HIklsTRrXc+]", written_as)
