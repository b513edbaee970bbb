"""Declared ship types: ITU codes, NOAA's four-digit codes and words, as eight classes."""

import re
from functools import lru_cache

CLASSES = ("fishing", "towing", "sailing", "pleasure", "passenger", "cargo", "tanker", "other")

# Codes not listed are reserved or local, and say nothing about the ship.
_CODES = {
    "fishing": (30, 1001, 1002),
    "towing": (31, 32, 52, 1023, 1025),
    "sailing": (36,),
    "pleasure": (37, 1019),
    "passenger": (*range(60, 70), *range(1012, 1016)),
    "cargo": (*range(70, 80), 1003, 1004, 1016),
    "tanker": (*range(80, 90), 1017, 1024),
    "other": (
        *(*range(20, 30), 33, 34, 35, *range(40, 52), 53, 54, 55, 58, 59, *range(90, 100)),
        *(*range(1005, 1012), 1018, 1020, 1021, 1022),
    ),
}
_CLASS_OF_CODE = {code: name for name, codes in _CODES.items() for code in codes}

# The first match wins: "sailing yacht" is sailing, "pleasure craft/sailing" is pleasure.
_WORDS = {
    "towing": r"\btow|\btug|push",
    "fishing": r"fishing|trawl|seiner|long ?liner",
    "pleasure": r"pleasure|recreation|motor yacht|^yacht",
    "sailing": r"sail",
    "passenger": r"passenger|ferry|cruise|ro.?pax",
    "tanker": r"tanker|\bl[np]g\b",
    "cargo": r"cargo|container|bulk|freight|reefer|ro.?ro|vehicles? carrier",
    "other": r"^other|\bwig\b|wing in|dredg|diving|military|\bhsc\b|high.?speed|pilot|\bsar\b|"
    r"rescue|tender|pollution|law enforce|medical|conflict|combatant|supply|research|special craft",
}


@lru_cache(maxsize=4096)
def class_of(declared: str) -> str | None:
    """The class of a code (`"70"`, `"70.0"`, `"70 - Cargo"`) or a word; None if it names none."""
    text = declared.strip().lower().replace("_", " ")
    if code := re.match(r"\d{1,4}\b", text):
        return _CLASS_OF_CODE.get(int(code[0]))
    return next((name for name, words in _WORDS.items() if re.search(words, text)), None)
