"""On a first run, a second process compiles the loops that find windows, trips and routes.

Numba compiles one function at a time in a process. The helper starts with the loops that are needed
last, while the command compiles those that read and clean, and they meet in the middle.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import polars as pl
from numba.core import event

from wakeline.geo.sphere import wrap
from wakeline.processes import start_module
from wakeline.routes.finding import find_routes
from wakeline.routes.names import route_names
from wakeline.routes.transits import middle_gates
from wakeline.threads import thread_count
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import cut
from wakeline.tracks.fleet import Segments
from wakeline.tracks.legs import Legs
from wakeline.tracks.segmentation import SEGMENTATION
from wakeline.vessels.segments import ANY_RATE_WINDOWS


class _Helper(event.Listener):
    """Starts when Numba first finds its cache wanting."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._wanted = stack, thread_count() > 1

    def on_start(self, event: Any) -> None:
        if self._wanted:
            self._wanted = False
            start_module(__name__, self._stack)  # failing that, the command compiles everything

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compiling_ahead() -> Iterator[None]:
    with ExitStack() as stack, event.install_listener("numba:compile", _Helper(stack)):
        wrap(0.0)  # the smallest loop tells whether the cache is empty
        yield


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
    routes, _ = find_routes(tracks)
    route_names(routes)
    middle_gates(routes).boundaries.cuts(tracks)
    segments = Segments(tracks, pl.Series(tracks.vessel), SEGMENTATION)
    _ = Legs.of(tracks), segments.stops, segments.trips
    cut(tracks, ANY_RATE_WINDOWS)
    return len(routes)


if __name__ == "__main__":
    exercise_loops()
