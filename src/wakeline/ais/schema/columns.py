"""Recognising columns by their usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from wakeline.errors import WakelineError

# Names in lower case without punctuation, the most telling first.
_NAMES = {
    "id": "mmsi userid sourcemmsi ssvid vesselid shipid trackid trajectoryid trajid objectid "
    "targetid boatid uid identifier id vessel ship boat track",
    "time": "basedatetime datetime timestampexternal timestamp positiontime msgtime messagetime "
    "time tstamp epoch unixtime unixtimestamp epochtime posixtime dtpos dt ts t toa rxuxtime "
    "rxtime received receivedat receivetime recordedat observedat reportedat date",
    "date": "date day",
    "lon": "longitude lon long lng x",
    "lat": "latitude lat y",
    "geometry": "geometry geom wkt wkb thegeom point",
    "sog": "sog speedoverground groundspeed speed spd velocity knots",
    "cog": "cog courseoverground course",
    "heading": "trueheading heading hdg",
    "nav_status": "navstatus navigationalstatus navigationstatus navstat status",
    "station": "typeofmobile nmeatype msgtype messagetype messagenr messageid msgid",
    "name": "vesselname shipname name",
    "imo": "imo",
    "call_sign": "callsign",
    "length": "length loa lengthoverall",
    "type": "declaredtype vesseltype shiptype shipandcargotype typeofship typeofshipandcargo "
    "typeandcargo type",
}
_PREFIX = "(?:ais|vessel|ship|position|pos|gps|report|reported|properties|utc|local|epoch|unix)"
_DEGREES = "deg|degs|degrees?|dd|decimal|decimaldegrees|wgs84|true"
_NUMBER = "no|nr|num|number|code|id"
_CLOCK = "utc|gmt|z|local|iso|iso8601|epoch|unix|s|sec|secs|seconds|ms|millis|milliseconds|us|ns"

SPEED_WORDS = {
    "tenths": "(?:kn|knots?|kts?)?(?:x10|tenths?)(?:ofaknot|kn|knots?|kts?)?"
    "|(?:01|110|deci)k[a-z]*",
    "m/s": "ms|mps|ms1|mpers|msec|met(?:re|er)s?persec(?:ond)?",
    "km/h": "kmh|kph|kmph|kmhr|kmperh(?:our)?",
    "mph": "mph",
    "knots": "kn|knots?|kts?",
}
_SUFFIXES = {
    **dict.fromkeys(("lon", "lat", "cog", "heading"), _DEGREES),
    **dict.fromkeys(("id", "imo", "nav_status"), _NUMBER),
    **dict.fromkeys(("time", "date"), _CLOCK),
    "sog": "|".join(SPEED_WORDS.values()),
    "length": "m|metres|meters",
    "type": f"{_NUMBER}|name|text|description",
}
_PATTERNS = {
    role: re.compile(
        f"({_PREFIX})??({'|'.join(names.split())})((?:in)?(?:{_SUFFIXES.get(role, '')})){{0,2}}"
    )
    for role, names in _NAMES.items()
}
_SYNONYMS = {
    "mmsi": "id",
    "timestamp": "time",
    "longitude": "lon",
    "latitude": "lat",
    "speed": "sog",
    "course": "cog",
    "status": "nav_status",
    "declared_type": "type",
}
_HEADER_WITHIN = 50  # rows


def plain(name: str) -> str:
    """In lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def is_mmsi(name: str) -> bool:
    return "mmsi" in plain(name)


def speed_unit_in(name: str) -> str | None:
    """The unit that a speed column's name ends in."""
    endings = (
        (unit, re.search(f"(?:{words})$", plain(name))) for unit, words in SPEED_WORDS.items()
    )
    return next((unit for unit, found in endings if found), None)


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """For each role found, the columns that could fill it, best first. The user's choice wins."""
    by_name = {plain(name): name for name in reversed(header)} | {name: name for name in header}
    picked = {
        role: column
        for role, name in chosen.items()
        if (column := by_name.get(name) or by_name.get(plain(name)))
    }
    ranked = sorted(
        (rank, place, role, name)
        for place, name in enumerate(header)
        if name not in picked.values()
        for role, rank in _roles_of(name).items()
    )
    found: dict[str, list[str]] = {}
    for _, _, role, name in ranked:
        found.setdefault(role, []).append(name)
    return found | {role: [name] for role, name in picked.items()}


def find_header(rows: Iterable[Sequence[str]], chosen: Mapping[str, str]) -> tuple[int, int]:
    """Which of the first rows names the most roles, and how many. Titles may stand above it."""
    counts = [
        len(find_columns(row, chosen)) for _, row in zip(range(_HEADER_WITHIN), rows, strict=False)
    ]
    return (counts.index(max(counts)), max(counts)) if counts else (0, 0)


def parse_choices(choices: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    """`--column ROLE=NAME` options, or a mapping, with the roles checked."""
    if isinstance(choices, Mapping):
        pairs = [(role, "=", name) for role, name in choices.items()]
    else:
        texts = [choices] if isinstance(choices, str) else choices or ()
        pairs = [text.partition("=") for text in texts]
    chosen = {}
    for given, _, name in pairs:
        role = _SYNONYMS.get(given.strip().lower(), given.strip().lower())
        if role not in _NAMES or not name:
            raise WakelineError(
                f"Write --column as ROLE=NAME, such as time=Received; '{given}' is not one of "
                f"the roles {', '.join(_NAMES)}, or no name follows it."
            )
        chosen[role] = name.strip()
    return chosen


@lru_cache(maxsize=4096)
def _roles_of(name: str) -> dict[str, tuple[int, bool, int]]:
    """The roles that a name could mean, each with a rank: the lower, the surer."""
    if len(name) > 80 or not any(map(str.isalpha, name)):
        return {}
    roles = {}
    spellings = plain(name), plain(re.sub(r"[(\[].*", "", name))
    for role, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(spellings[0]) or pattern.fullmatch(spellings[1]):
            if found[1] in ("ais", "report", "position") and role == found[2] in (
                "type",
                "id",
                "name",
            ):
                continue  # about the message, not the ship
            roles[role] = _NAMES[role].split().index(found[2]), bool(found[1]), len(spellings[0])
    if "name" in roles or "type" in roles:
        roles.pop("id", None)
    return roles
