"""Sorting positions by vessel in runs, which go to disk when they outgrow memory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.fixes import MEASURES
from wakeline.compiled import Ints, kernel
from wakeline.errors import WakelineError
from wakeline.partitions.scratch import Scratch

# Rows, not columns: a part then takes one read from each run, and a fix one cache miss.
ROW = np.dtype(
    [*((name, np.float64) for name in MEASURES), ("vessel", np.int32), ("nav_status", np.int8)],
    align=True,
)
Rows = NDArray[np.void]

RUN_ROWS = 10_000_000  # 560 MB
_SMALL_INPUT_ROWS = 250_000
_ROWS_PER_WRITE = 250_000


@dataclass(frozen=True)
class InMemory:
    rows: Rows
    order: NDArray[np.int32]

    def read(self, start: int, stop: int) -> Rows:
        return self.rows.take(self.order[start:stop])


@dataclass(frozen=True)
class OnDisk:
    path: Path

    def read(self, start: int, stop: int) -> Rows:
        try:
            return np.fromfile(self.path, ROW, stop - start, offset=start * ROW.itemsize)
        except OSError as error:
            raise WakelineError(
                f"Cannot read {self.path} ({error.strerror}); --work-dir must stay in place during "
                "the run, and every worker must see it under the same path."
            ) from error


@dataclass(frozen=True)
class Run:
    """Rows in the order of their vessels' ids."""

    store: InMemory | OnDisk
    vessels: Ints  # the numbers of those that it holds, in order
    sizes: Ints


class RunWriter:
    def __init__(self, scratch: Scratch, vessel_order: Callable[[], Ints]) -> None:
        self._scratch, self._vessel_order = scratch, vessel_order
        self._runs: list[Run] = []
        self._rows: Rows = np.empty(min(_SMALL_INPUT_ROWS, RUN_ROWS), ROW)
        self._filled = 0

    def add(self, columns: Mapping[str, NDArray[Any]]) -> None:
        size = len(columns["vessel"])
        if self._filled and self._filled + size > RUN_ROWS:
            self._seal(spill=True)
        if self._filled + size > len(self._rows):
            earlier, self._rows = self._rows[: self._filled], np.empty(max(RUN_ROWS, size), ROW)
            self._rows[: self._filled] = earlier
        # A few thousand rows at a time stay in the cache while their fields are filled in.
        for start in range(0, size, 8192):
            rows = self._rows[self._filled + start : self._filled + min(start + 8192, size)]
            for name, column in columns.items():
                rows[name] = column[start : start + 8192]
        self._filled += size

    def finish(self, *, spill: bool) -> list[Run]:
        """All the runs. Either there is one, in memory, or all are on disk."""
        self._seal(spill=spill or bool(self._runs))
        return self._runs

    def _seal(self, *, spill: bool) -> None:
        rows, vessels = self._rows[: self._filled], self._vessel_order()
        numbers = np.ascontiguousarray(rows["vessel"])
        sizes = np.bincount(numbers, minlength=len(vessels))[vessels]
        starts, order = np.empty(len(vessels), np.int64), np.empty(len(rows), np.int32)
        starts[vessels] = np.cumsum(sizes) - sizes
        _counting_sort(numbers, starts, order)
        store = InMemory(rows, order)
        held = sizes > 0
        self._runs.append(Run(self._write(store) if spill else store, vessels[held], sizes[held]))
        self._filled = 0

    def _write(self, run: InMemory) -> OnDisk:
        try:
            path = self._scratch.path(f"run-{len(self._runs)}")
            with path.open("wb") as file:
                for start in range(0, len(run.order), _ROWS_PER_WRITE):
                    file.write(run.read(start, start + _ROWS_PER_WRITE).view(np.uint8).data)
        except OSError as error:
            raise WakelineError(
                f"Cannot keep partitions in {self._scratch.parent} ({error.strerror}); give "
                f"--work-dir a folder with room for {ROW.itemsize} bytes a position."
            ) from error
        return OnDisk(path)


@kernel
def _counting_sort(numbers: NDArray[np.int32], starts: Ints, order: NDArray[np.int32]) -> None:
    for row in range(len(numbers)):
        order[starts[numbers[row]]] = row
        starts[numbers[row]] += 1
