"""Declared ship types: ITU codes, NOAA's four-digit codes and words, as eight classes."""

import re
from functools import lru_cache

CLASSES = ("fishing", "towing", "sailing", "pleasure", "passenger", "cargo", "tanker", "other")
CATCH_ALL = "other"

# As of ITU-R M.1371-6. Codes not listed are reserved or local, and say nothing about the ship.
_CODES = {
    "fishing": (12, 30, 38, 1001, 1002),
    "towing": (31, 32, 52, 1023, 1025),
    "sailing": (36,),
    "pleasure": (37, 1019),
    "passenger": (*range(60, 70), *range(1012, 1016)),
    "cargo": (*range(70, 80), 1003, 1004, 1016),
    "tanker": (*range(80, 90), 1017, 1024),
    "other": (
        *(*range(1, 8), 9, 11, 13, 14, *range(17, 30), 33, 34, 35, *range(39, 52)),
        *(53, 54, 55, 58, 59, *range(90, 100), *range(1005, 1012), 1018, 1020, 1021, 1022),
    ),
}
_CLASS_OF_CODE = {code: name for name, codes in _CODES.items() for code in codes}

# The first match wins: a "sailing yacht" is sailing, and a "fishing patrol vessel" is other.
_WORDS = (
    ("towing", r"\btow(?!er)|\btug|push|remor[qc]|remolc|schlepp|拖船|拖轮"),
    ("other", r"patrol|research|survey|fish(ing|ery)? (farm|support)|pilot|ice ?breaker"),
    (
        "fishing",
        r"fishing|fish factory|trawl|seine|long ?line|gill ?net|jigger|troller|pole and line|"
        r"pots and traps|fixed gear|p[êe]che|pes[cq]|fisch|fiske|渔|[拖围刺]网",
    ),
    ("pleasure", r"pleasure|recreation|motor yacht|plaisance|cabin cruiser"),
    ("sailing", r"sail|voilier|velero|segel|帆船"),
    ("pleasure", r"yacht|游艇"),
    ("passenger", r"passenger|ferry|cruise|ro.?pax|passag|pasaje|客船"),
    (
        "tanker",
        r"tanker|tank (ship|barge)|\bl[np]g\b|\bgas carrier|\bbunker|p[ée]trol[ie]|油船|油轮",
    ),
    ("cargo", r"cargo|container|bulk|freight|reefer|ro.?ro|carrier|heavy lift|fracht|货船"),
    (
        "other",
        r"^other|\bwig\b|wing in|dredg|diving|military|naval|\bhsc\b|high.?speed|\bsar\b|rescue|"
        r"tender|pollution|law enforce|medical|conflict|combatant|supply|special (craft|purpose|v)|"
        r"offshore|support|seismic|layer|laying|crew boat|work ?(boat|vessel)|utility|drill|"
        r"fire fighting|salvage|hopper|training|construction|anchor handling|\bfpso\b",
    ),
)
_DENIAL = re.compile(r"\b(?:non[ -]*|not? +)(?![ -]|party|combatant)\w+")
_NO_TYPE = re.compile(
    r"^\W*(?:\d{1,4}\b|$|(?:na|n/a|nan|null|none)\W*$)|unknown|undefined|unspecified|available|"
    r"reserved|spare|local|default"
)
_MARKS = re.compile(
    r"^light\b(?! ?(?:weight|barge))|\b(?:cardinal|special|hand|danger|water) mark|^beacon|racon|"
    r"^aton\b|navigation aid|^aids? to nav|base station|aircraft|reference point|^buoy$|"
    r"^(?:fishing |net )(?:buoy|marker)$|"
    r"^isolated danger|^safe water|^leading light|^fixed structure"
)


@lru_cache(maxsize=4096)
def class_of(declared: str) -> str | None:
    """The class of a code (`"70"`, `"70.0"`, `"70 - Cargo"`) or a word; None if it names none."""
    text = _plain(declared)
    text = re.sub(r"^1[,.\s](0(?!00)\d\d)$", r"1\1", text)  # a spreadsheet's form of NOAA's 10xx
    if code := re.match(r"\d{1,4}\b", text):
        return _CLASS_OF_CODE.get(int(code[0]))
    text = _DENIAL.sub("", text)
    return next((name for name, words in _WORDS if re.search(words, text)), None)


@lru_cache(maxsize=4096)
def is_mark(declared: str) -> bool:
    """Whether the words name a light, mark, station or aircraft."""
    return bool(_MARKS.search(_plain(declared)))


def is_understood(declared: str) -> bool:
    """Whether it names a class, or plainly names none."""
    text = _DENIAL.sub("", _plain(declared)) or "unknown"
    return bool(class_of(declared) or is_mark(declared) or _NO_TYPE.search(text))


def _plain(declared: str) -> str:
    return declared.strip().lower().replace("_", " ")
