"""Recognising columns by their names, or by the words within them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from wakeline.ais.schema import names
from wakeline.ais.schema.names import DISTANCES, NAMES, PARTICULARS, VOYAGE_DATA
from wakeline.errors import WakelineError

_PATTERNS = {
    role: re.compile(
        f"({names.PREFIXES})??({'|'.join(usual.split())})"
        f"((?:in)?(?:{names.SUFFIXES.get(role, '')})){{0,2}}"
    )
    for role, usual in NAMES.items()
}
_ABOUT_THE_SHIP = ("id", "type", "name", "length", "beam")  # a report has an id and a type too
_VAGUE = ("category", "shipclass", "vesselgroup", "nav")
_BARE = ("a", "b", "c", "d", "port", "star")
_HEADER_WITHIN = 50  # rows


class _Rank(NamedTuple):
    """The lower, the surer."""

    inferred: bool  # from words within the name
    place: int  # among the role's usual names
    prefixed: bool
    length: int


def plain(name: str) -> str:
    """In lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_mmsi(name: str) -> bool:
    return "mmsi" in plain(name)


def is_usual(name: str, role: str) -> bool:
    """Whether the whole name is one of the role's."""
    return role in (roles := _roles_of(name)) and not roles[role].inferred


def is_about_something_else(name: str) -> bool:
    return not set(words_in(name)).isdisjoint(names.ELSEWHERE.split())


def speed_unit_in(name: str) -> str | None:
    """The unit that a speed column's name ends in."""
    endings = names.SPEED_WORDS.items()
    return next((unit for unit, words in endings if re.search(f"(?:{words})$", plain(name))), None)


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """For each role found, the columns that could fill it, best first. The user's choice wins."""
    picked = chosen_columns(header, chosen)
    ranked = sorted(
        (rank, place, role, name)
        for place, name in enumerate(header)
        if name not in picked.values()
        for role, rank in _roles_of(name).items()
    )
    found: dict[str, list[str]] = {}
    for _, _, role, name in ranked:
        found.setdefault(role, []).append(name)
    # A column called `A` or `port` is a distance only beside the others.
    if not all(role in found for role in DISTANCES):
        found = {role: among for role, among in found.items() if plain(among[0]) not in _BARE}
    return found | {role: [name] for role, name in picked.items()}


def chosen_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Those of the user's choices that this header has, as it spells them."""
    if not chosen:
        return {}
    by_name = {plain(name): name for name in reversed(header)} | {name: name for name in header}
    return {
        role: column
        for role, name in chosen.items()
        if (column := by_name.get(name) or by_name.get(plain(name)))
    }


def lists_particulars(found: Mapping[str, object]) -> bool:
    """Whether these are the roles of a table about ships, without their positions."""
    roles = found.keys()
    moving = roles & {"lon", "lat", "geometry"} or ("time" in roles and roles & {"sog", "cog"})
    # A list of ports has an id and a name too.
    of_ships = roles & {"type", *PARTICULARS[1:], *VOYAGE_DATA} or (
        "name" in roles and is_mmsi(str(found.get("id")))
    )
    return "id" in roles and bool(of_ships) and not moving


def find_header(rows: Iterable[Sequence[str]], chosen: Mapping[str, str]) -> tuple[int, int]:
    """Which of the first rows names the most roles, and how many. Titles may stand above it."""
    best = 0, 0  # one role alone may well be a cell of data
    for at, row in zip(range(_HEADER_WITHIN), rows, strict=False):
        found = find_columns(row, chosen)
        if (roles := len({columns[0] for columns in found.values()})) > best[1]:
            best = at * (roles > 1), roles
            if {"id", "time", "lon", "lat"} <= found.keys() and roles >= 4:
                break
    return best


def parse_choices(choices: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    """`--column ROLE=NAME` options, or a mapping, with the roles checked."""
    if isinstance(choices, Mapping):
        pairs = [(role, "=", name) for role, name in choices.items()]
    else:
        texts = [choices] if isinstance(choices, str) else choices or ()
        pairs = [text.partition("=") for text in texts]
    chosen = {}
    for given, _, name in pairs:
        role = names.SYNONYMS.get(given.strip().lower(), given.strip().lower())
        if role not in NAMES or not name:
            raise WakelineError(
                f"Write --column as ROLE=NAME, such as time=Received; '{given}' is not one of "
                f"the roles {', '.join(NAMES)}, or no name follows it."
            )
        chosen[role] = name.strip()
    return chosen


@lru_cache(maxsize=4096)
def _roles_of(name: str) -> dict[str, _Rank]:
    """The roles that a name could mean."""
    if len(name) > 80 or not any(map(str.isalpha, name)):
        return {}
    roles = _usual(plain(name)) or _usual(plain(re.sub(r"[(\[].*", "", name)))
    if not roles and not is_about_something_else(name):
        roles = _by_words(name)
    if "name" in roles or "type" in roles:
        roles.pop("id", None)
    if re.search(r"\b(?:ft|feet|cm|dm)\b", " ".join(words_in(name))):
        return {}  # a size in a unit that is not converted
    return roles


def _usual(spelling: str) -> dict[str, _Rank]:
    roles = {}
    for role, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(spelling):
            if (
                found[1] in ("ais", "report", "position")
                and role == found[2] in _ABOUT_THE_SHIP
                and spelling != "aistype"
            ):
                continue
            place = NAMES[role].split().index(found[2])
            roles[role] = _Rank(found[2] in _VAGUE, place, bool(found[1]), len(spelling))
    return roles


def _by_words(name: str) -> dict[str, _Rank]:
    """By what is left without the words that add nothing, or else by one telling word."""
    outer, _, inner = name.rpartition(".")
    enclosing = names.ENCLOSING.split()
    words = [*(word for word in words_in(outer) if word not in enclosing), *words_in(inner)]
    own = [word for word in words if word not in names.OF_THE_SHIP.split()]
    of_fix = _usual("".join(word for word in own if word not in names.OF_THE_FIX.split()))
    roles = {role: rank for role, rank in of_fix.items() if role not in _ABOUT_THE_SHIP}
    roles |= _usual("".join(own))
    if outer and len(inner) > len("length"):  # too particular to mean anything else
        roles = _usual(plain(inner)) | roles
    if roles:  # nesting alone is no cause for doubt
        return {
            role: rank._replace(inferred=rank.inferred or not outer, prefixed=True)
            for role, rank in roles.items()
        }
    telling = (role for role, signs in names.TELLING.items() if set(signs.split()) & set(words))
    return {role: _Rank(True, 0 if role == "id" else 100, True, len(name)) for role in telling}
