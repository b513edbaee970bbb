"""Where and when ships were heard, and where they tend to drop out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wakeline.anomalies.context import MINUTE
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.cells import Cells, distinct
from wakeline.tracks.legs import Legs

CELLS = Cells(8000.0)
SLOT = 15 * MINUTE
_SLOT_BITS = 24
_COUNT_BITS = 20  # for minutes, or a part's tracks


@dataclass(frozen=True)
class Reception:
    """Sorted keys, each a cell with a number in its low bits."""

    heard: Ints  # the slots of time in which any ship was heard
    passed: Ints  # 0, once for each ship that was under way there
    lost: Ints  # the minutes of each gap under way that began or ended there

    @classmethod
    def of(cls, legs: Legs, moving: Ints, gaps: Ints) -> Self:
        """`moving` are the legs under way, and `gaps` the long legs that began under way."""
        cells = CELLS.of(legs.fixes.lon, legs.fixes.lat)
        heard = _keys(cells, np.floor(legs.fixes.time / SLOT))
        visits = _distinct_in_runs(cells[moving] << _COUNT_BITS | legs.track[moving])
        lost = cells[np.stack([gaps, gaps + 1])] << _COUNT_BITS | _minutes(legs.seconds[gaps])
        passed = visits >> _COUNT_BITS << _COUNT_BITS
        return cls(_distinct_in_runs(heard), passed, np.sort(lost, axis=None))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            distinct(np.concatenate([part.heard for part in parts])),
            np.sort(np.concatenate([part.passed for part in parts])),
            np.sort(np.concatenate([part.lost for part in parts])),
        )

    def heard_in(self, cells: Ints, first: Floats, last: Floats) -> Mask:
        """Whether any ship was heard in each cell from the `first` slot to the `last`."""
        return _count(self.heard, _keys(cells, first), _keys(cells, last) + 1) > 0

    def passes(self, cells: Ints) -> Ints:
        return _count(self.passed, cells << _COUNT_BITS, (cells + 1) << _COUNT_BITS)

    def dropouts(self, cells: Ints, seconds: Floats) -> Ints:
        """The gaps at least this long that began or ended in each cell."""
        shortest = cells << _COUNT_BITS | _minutes(seconds)
        return _count(self.lost, shortest, (cells + 1) << _COUNT_BITS)


def _distinct_in_runs(keys: Ints) -> Ints:
    """Neighbours are mostly equal, and dropping those first leaves little to sort."""
    return distinct(np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]]))


def _keys(cells: Ints, slots: Floats) -> Ints:
    return cells << _SLOT_BITS | slots.astype(np.int64) & ((1 << _SLOT_BITS) - 1)


def _minutes(seconds: Floats) -> Ints:
    return np.minimum(seconds / MINUTE, (1 << _COUNT_BITS) - 1).astype(np.int64)


def _count(keys: Ints, low: Ints, beyond: Ints) -> Ints:
    return np.searchsorted(keys, beyond) - np.searchsorted(keys, low)
