"""Finding rows by a key and a time together, so that no join grows with the square of the days."""

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.tracks.arrays import offsets_of

Intervals = tuple[Ints, Floats, Floats]  # key, start, end


def keyed(key: Ints, time: Floats) -> NDArray[np.complex128]:
    """Numbers that sort by key and then by time, as NumPy sorts complex ones. Keys < 2 ** 53."""
    return np.asarray(key + 1j * time)


def overlaps(ours: Intervals, theirs: Intervals) -> tuple[Ints, Ints]:
    """The rows of each pair with the same key whose times overlap or touch.

    Costs a sort of each side, and then only as much as there are pairs.
    """
    ours_first, theirs_later = _starting_within(ours, theirs, ties=True)
    theirs_first, ours_later = _starting_within(theirs, ours, ties=False)
    return np.append(ours_first, ours_later), np.append(theirs_later, theirs_first)


def _starting_within(outer: Intervals, inner: Intervals, *, ties: bool) -> tuple[Ints, Ints]:
    key, start, end = outer
    starts = keyed(inner[0], inner[1])
    order = np.argsort(starts, kind="stable")
    starts = starts[order]
    low = np.searchsorted(starts, keyed(key, start), "left" if ties else "right")
    counts = np.maximum(np.searchsorted(starts, keyed(key, end), "right") - low, 0)
    offsets = offsets_of(counts)
    within = np.repeat(low - offsets[:-1], counts) + np.arange(offsets[-1])
    return np.repeat(np.arange(len(key)), counts), order[within]
