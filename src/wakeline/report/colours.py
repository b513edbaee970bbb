"""The one palette of every figure and page: Okabe and Ito's, safe for colour-blind readers."""

from collections.abc import Iterable
from itertools import cycle

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW, BLACK, GREY = "#56B4E9", "#CC79A7", "#D9C800", "#222222", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PINK, YELLOW, BLACK)
ALARM = "#FFF200"  # always with a black outline
WATER, LAND, TRAFFIC = "#F7FAFC", "#E6E4DE", "#6B7785"

_SHIP_TYPES = {
    "cargo": GREEN,
    "tanker": VERMILION,
    "passenger": BLUE,
    "towing": SKY,
    "fishing": ORANGE,
    "pleasure": PINK,
    "sailing": YELLOW,
    "other": BLACK,
}


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. The standard ship types always get the same ones."""
    names = list(dict.fromkeys(names))
    fixed = {name: _SHIP_TYPES[name] for name in names if name in _SHIP_TYPES}
    free = cycle([colour for colour in PALETTE if colour not in fixed.values()] or PALETTE)
    return {name: fixed.get(name) or next(free) for name in names}
