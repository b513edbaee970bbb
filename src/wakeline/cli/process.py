"""Settings of the whole process, which the command may make and the library may not."""

import atexit
import ctypes
import gc
import os
import sys

from wakeline import processes

# For glibc's mallopt: M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_KEEP_FREED_MEMORY = {-1: 2**29, -3: 2**25, -8: 1}


def tune() -> None:
    processes.allowed = True
    # Looking for cycles among the libraries' objects would cost a third of a second a run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The parts already run on every core, where BLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default each large array goes back to the kernel, which must clear it for the next one.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for parameter, value in _KEEP_FREED_MEMORY.items():
            mallopt(parameter, value)
