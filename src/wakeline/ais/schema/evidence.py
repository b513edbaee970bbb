"""What a whole table shows about its own layout, gathered while it is read.

Nothing here depends on the order of the rows: it is counts, and a sample drawn by hashing.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.schema.date_order import WrittenDates
from wakeline.compiled import Floats, Ints

SAMPLE_ROWS = 40_000
_STRETCH_SECONDS = 4 * 3600  # a ship's fixes are sampled by the stretch, so that they make legs
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Fixes:
    """Sampled rows, with speed and course as they were written."""

    values: Floats  # a row for each of the properties below, then one for each clock

    key = property(lambda self: self.values[0])
    ship = property(lambda self: self.values[1])
    lon = property(lambda self: self.values[2])
    lat = property(lambda self: self.values[3])
    sog = property(lambda self: self.values[4])
    cog = property(lambda self: self.values[5])
    times = property(lambda self: self.values[6:])

    def __len__(self) -> int:
        return self.values.shape[1]


class Sample:
    """The rows with the lowest sampling keys."""

    def __init__(self) -> None:
        self._pieces: list[Floats] = []
        self._rows = 0
        self._highest_key = np.inf  # only falls, so other threads may read it at any time

    def choose(self, ships: NDArray[np.uint64], time: Floats, lon: Floats) -> tuple[Ints, Floats]:
        """The rows that may yet belong to it, and their keys."""
        stretch = time * (1 / _STRETCH_SECONDS)
        if (timeless := np.isnan(stretch)).any():
            stretch[timeless] = (
                np.nan_to_num(lon[timeless], posinf=0, neginf=0).clip(-360, 360) * 1e5
            )
        keys = (stretch.astype(np.int64).view(np.uint64) ^ ships) * _GOLDEN_RATIO
        numbers = (keys >> np.uint64(12)).view(np.int64).astype(np.float64)
        rows = np.flatnonzero(numbers <= _cut_off(numbers, self._highest_key))
        return rows, numbers[rows]

    def add(self, fixes: Fixes) -> None:
        self._pieces.append(fixes.values)
        self._rows += len(fixes)
        if self._rows > 2 * SAMPLE_ROWS:
            self.fixes()

    def absorb(self, other: Self) -> None:
        for values in other._pieces:
            self.add(Fixes(values))

    def fixes(self) -> Fixes:
        values = np.hstack(self._pieces)
        self._highest_key = min(self._highest_key, _cut_off(values[0], np.inf))
        self._pieces = [values.compress(values[0] <= self._highest_key, axis=1)]
        self._rows = self._pieces[0].shape[1]
        return Fixes(self._pieces[0])


def _cut_off(keys: Floats, known: float) -> float:
    """The highest key that a full sample of these would have, unless one is known already."""
    if known < np.inf or len(keys) <= SAMPLE_ROWS:
        return known
    return float(np.partition(keys, SAMPLE_ROWS)[SAMPLE_ROWS])


@dataclass
class Evidence:
    """Counts over every row, which add up over chunks and tables."""

    rows: Counter[str] = field(default_factory=Counter)
    dates: WrittenDates = field(default_factory=WrittenDates)
    time_example: str | None = None

    @classmethod
    def of(cls, lon: Floats, lat: Floats, sog: Floats, cog: Floats) -> Self:
        rows = {"west": lon < 0, "with speed": sog > 0, "with course": cog > 0}
        if (east := lon > 100).any():
            rows |= {"far east": east, "past 180": (lon > 180) & (lon <= 360) & (np.abs(lat) <= 90)}
        counts = {kind: int(np.count_nonzero(marked)) for kind, marked in rows.items()}
        return cls(Counter(counts | {"all": len(lon)}))

    def update(self, other: Self) -> None:
        self.rows.update(other.rows)
        self.dates.update(other.dates)
        self.time_example = self.time_example or other.time_example
