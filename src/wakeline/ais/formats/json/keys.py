"""What a key is about: just enough to tell reports from the objects around them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

# Bits, because they are joined for every record and `enum.Flag` is ten times slower.
LATITUDE, SHAPE, MMSI, TIME, SENTENCE, ERROR = (1 << bit for bit in range(6))
PLACE = LATITUDE | SHAPE
REPORT = PLACE | MMSI | SENTENCE

_WORDS = {
    LATITUDE: r"y|(?!.*(?:bound|min|max|lon|lng)).*\b(?:lat|latitude)\b.*",
    SHAPE: r"x|.*\b(?:lon|lng|longitude)|long|coordinates|coords|geometry|geom|position|location",
    MMSI: r".*(?:mmsi|ssvid).*|user ?id",
    TIME: r".*(?:time|date|epoch|stamp|received).*|t|ts|dt|toa",
    SENTENCE: r"(?:raw )?(?:nmea|sentences?|aivdm)|raw",
    ERROR: r"errors?(?: ?message)?",
}


@lru_cache(maxsize=4096)
def subject(key: str) -> int:
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", key[:80])).lower()
    return sum(bit for bit, pattern in _WORDS.items() if re.fullmatch(pattern, words))


def subjects(members: Mapping[str, Any]) -> int:
    """Of an object's keys and those of the objects inside it, but not those in arrays."""
    found = 0
    for key, value in members.items():
        found |= subject(key) | (subjects(value) if type(value) is dict else 0)
    return found
