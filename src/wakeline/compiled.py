"""How per-point loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, cache on disk, and release the GIL so that parts run side by side."""
    jitted: Any = numba.njit(**_OPTIONS)(function)
    try:
        jitted._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:  # Numba can write neither beside the code nor in the home folder
        # The cache holds pickles, so the temporary folder, which others share, will not do.
        _say_uncached()
    return cast(Callable[P, R], jitted)


class _QuickCache(FunctionCache):
    """Numba's cache, without first importing all that a compilation may need, SciPy included.

    That takes a third of a second of every run. Compiled loops need only Numba's runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


@cache
def _say_uncached() -> None:
    logging.getLogger("wakeline").warning(
        "Compiled code cannot be kept, so every run starts slowly; set NUMBA_CACHE_DIR to a "
        "folder that only you can write to."
    )
