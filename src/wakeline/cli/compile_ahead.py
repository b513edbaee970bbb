"""On a first run, a second process compiles the loops that find windows, trips and routes.

Numba compiles one function at a time in a process. These loops are needed late, so they reach its
cache while the command is compiling those that read and clean.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl
from numba.core import event

from wakeline.routes.discovery import find_routes
from wakeline.threads import thread_count
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import cut
from wakeline.tracks.fleet import Segments
from wakeline.tracks.legs import Legs
from wakeline.tracks.segmentation import SEGMENTATION
from wakeline.vessels.segments import ANY_RATE_WINDOWS


class _Helper(event.Listener):
    """Starts when Numba first finds its cache wanting."""

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Any) -> None:
        if self.process is None and thread_count() > 1:
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__]  # -P: nothing from the current folder
            with suppress(OSError):  # the command then compiles everything itself
                self.process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compiling_ahead() -> Iterator[None]:
    helper = _Helper()
    try:
        with event.install_listener("numba:compile", helper):
            yield
    finally:
        if helper.process is not None:
            helper.process.kill()
            helper.process.wait()


def exercise_loops(ships: int = 12, fixes: int = 60) -> int:
    """The number of routes found in a synthetic lane."""
    ship, minute = np.divmod(np.arange(ships * fixes), fixes)
    same = np.ones(len(ship))
    tracks = Tracks(
        *(60.0 * minute, minute / 300, ship / 5000, 12 * same, 90 * same, 90 * same),
        nav_status=np.zeros(len(ship), np.int8),
        offsets=np.arange(ships + 1) * fixes,
        vessel=np.arange(ships),
    )
    cut(tracks, ANY_RATE_WINDOWS)
    segments = Segments(tracks, pl.Series(tracks.vessel), SEGMENTATION)
    routes = find_routes(segments.trips.tracks)
    _ = segments.stops, Legs.of(tracks)
    return len(routes)


if __name__ == "__main__":
    exercise_loops()
