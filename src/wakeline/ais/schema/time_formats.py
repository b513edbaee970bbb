"""Working out a strftime format from one written time."""

import re
from functools import lru_cache

# Stand-ins for the first two fields of a date like 03/04/2024, whose order is settled elsewhere.
FIRST, SECOND = "{0}", "{1}"

_WEEKDAYS = ((r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(,? )", r"%a\1"), ("", ""))
_DATES = (
    (r"\d{4}([-/.])\d\d?\1\d\d?", r"%Y\1%m\1%d"),
    (r"\d\d?([-/.])\d\d?\1\d{4}", rf"{FIRST}\1{SECOND}\1%Y"),
    (r"\d\d?([/.])\d\d?\1\d\d", rf"{FIRST}\1{SECOND}\1%y"),
    (r"\d{8}", "%Y%m%d"),
    (r"\d\d?([-/ ]?)[a-z]{3,9}\1\d{4}", r"%d\1%B\1%Y"),
    (r"\d\d?([-/ ])[a-z]{3,9}\1\d\d", r"%d\1%B\1%y"),
    (r"[a-z]{3,9} \d\d?(,? )\d{4}", r"%B %d\1%Y"),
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
