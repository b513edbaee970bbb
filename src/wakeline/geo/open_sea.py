"""Open sea, as against harbours, rivers, lakes and the water close inshore."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Mask
from wakeline.geo.angles import wrapped

CELLS_PER_DEGREE = 20
MASK_FILE = Path(__file__).parents[1] / "data" / "open-sea.npz"


def at_sea(lon: Floats, lat: Floats) -> Mask:
    """Which points are well clear of land: the limit lies 2 to 8 km out."""
    bits = _bits()
    row = np.minimum(((90 - lat) * CELLS_PER_DEGREE).astype(np.int64), len(bits) - 1)
    column = ((wrapped(lon) + 180) * CELLS_PER_DEGREE).astype(np.int64) % (360 * CELLS_PER_DEGREE)
    return np.asarray(bits[row, column >> 3] >> (column & 7) & 1, dtype=np.bool_)


@cache
def _bits() -> NDArray[np.uint8]:
    with np.load(MASK_FILE) as saved:
        return np.asarray(saved["bits"])
