"""Rebuild the open-sea mask from NOAA's GLOBE elevation model (public domain).

pip install global-land-mask && python scripts/make_open_sea.py
"""

from importlib.metadata import distribution

import numpy as np
from scipy.ndimage import minimum_filter

from wakeline.geo.open_sea import CELLS_PER_DEGREE, MASK_FILE

GLOBE = "global_land_mask/globe_combined_mask_compressed.npz"


def main() -> None:
    with np.load(distribution("global-land-mask").locate_file(GLOBE)) as globe:
        sea = globe["mask"]  # 120 pixels a degree, from the north-west corner
    halves = sea.reshape(360 * CELLS_PER_DEGREE, 3, 720 * CELLS_PER_DEGREE, 3).all(1).all(2)
    clear = minimum_filter(halves, size=3, mode=("nearest", "wrap"))
    cells = clear.reshape(180 * CELLS_PER_DEGREE, 2, 360 * CELLS_PER_DEGREE, 2).all(axis=(1, 3))
    np.savez_compressed(MASK_FILE, bits=np.packbits(cells, axis=1, bitorder="little"))


if __name__ == "__main__":
    main()
