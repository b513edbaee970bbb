"""How per-point loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, cache on disk, and release the GIL so that parts run side by side."""
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return cast(Callable[P, R], jit(cache=True)(function))
    except RuntimeError:  # Numba can write neither beside the code nor in the home folder
        # The cache holds pickles, so the temporary folder, which others share, will not do.
        _say_uncached()
        return cast(Callable[P, R], jit(cache=False)(function))


@cache
def _say_uncached() -> None:
    logging.getLogger("wakeline").warning(
        "Compiled code cannot be kept, so every run starts slowly; set NUMBA_CACHE_DIR to a "
        "folder that only you can write to."
    )
