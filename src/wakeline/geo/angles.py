"""Degrees on a circle."""

import numpy as np

from wakeline.compiled import Floats


def wrapped[Degrees: (float, Floats)](degrees: Degrees) -> Degrees:
    """The same angle in [-180, 180)."""
    return degrees - 360.0 * np.floor((degrees + 180.0) / 360.0)


def angle_between(one: Floats, other: Floats) -> Floats:
    """From 0 to 180 degrees."""
    return np.abs(wrapped(one - other))
