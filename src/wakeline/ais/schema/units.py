"""The units in which speeds, courses and coordinates come."""

from collections.abc import Callable

import numpy as np

from wakeline.ais.schema.columns import speed_unit_in
from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.geo.sphere import KNOT

PER_KNOT = {"knots": 1.0, "tenths": 10.0, "m/s": KNOT, "km/h": 1.852, "mph": 1.150779}
POSITION_UNITS = ("degrees", "radians")


def _unsigned(cog: Floats) -> Floats:
    """Negative courses are twelve bits that were read as a signed number."""
    negative = cog < 0
    return np.where(negative, np.rint(10 * cog + 4096) / 10, cog) if negative.any() else cog


COURSES: dict[str, Callable[[Floats], Floats]] = {
    "degrees": _unsigned,
    "tenths of a degree": lambda cog: cog / 10,
    "degrees from -180 to 180": lambda cog: np.where(cog < 0, (cog + 360).round(6), cog),
    "radians": lambda cog: np.where(np.abs(cog) < 6.3, np.degrees(cog) % 360, np.nan),
}


def parse_speed_unit(text: str) -> str:
    if unit := speed_unit_in(text):
        return unit
    raise WakelineError(f"--speed-unit must be one of {', '.join(PER_KNOT)}, not '{text}'.")
