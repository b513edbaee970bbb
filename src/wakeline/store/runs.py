"""Sorting positions by vessel in runs, which go to disk when they outgrow memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.fixes import MEASURES, Positions, Senders
from wakeline.ais.interning import Numbers
from wakeline.compiled import Floats, Ints, kernel
from wakeline.store.scratch import reading_work_file, writing_work_file
from wakeline.threads import map_on_threads, thread_count

# Rows, not columns: a part then takes one read from each run, and a fix one cache miss.
ROW = np.dtype(
    [
        *((name, np.float64) for name in MEASURES),
        *(("vessel", np.int32), ("voyage", np.int32)),
        *(("nav_status", np.int8), ("long_range", np.int8)),
    ],
    align=True,
)
Rows = NDArray[np.void]

MEMORY_ROWS = 24_000_000  # 1.5 GB; a larger input goes to disk
# Short runs let their batches' memory be used again. Past so many, a part has too many to read.
RUN_ROWS, _SHORT_RUNS, _LONGER = 1_500_000, 64, 6


@dataclass(frozen=True)
class InMemory:
    rows: Rows

    def read(self, start: int, count: int) -> Rows:
        return self.rows[start : start + count]


@dataclass(frozen=True)
class OnDisk:
    path: Path

    def read(self, start: int, count: int) -> Rows:
        with reading_work_file(self.path) as file:
            return np.fromfile(file, ROW, count, offset=start * ROW.itemsize)


@dataclass(frozen=True)
class Run:
    """Rows in the order of their vessels' ids."""

    store: InMemory | OnDisk
    vessels: Ints  # the numbers of those that it holds, in order
    sizes: Ints
    start: int = 0  # its first row in the store

    def read(self) -> Rows:
        return self.store.read(self.start, int(self.sizes.sum()))

    def between(self, first: int, end: int, numbers: Ints) -> Run:
        """Some of its vessels, under other numbers."""
        return Run(self.store, numbers, self.sizes[first:end], int(self.sizes[:first].sum()))


class RunWriter:
    def __init__(
        self,
        path_of: Callable[[int], Path],
        vessel_order: Callable[[], Ints],
        *,
        spill: bool = False,
    ) -> None:
        self._path_of, self._vessel_order, self._spill = path_of, vessel_order, spill
        self._runs: list[Run] = []
        self._batches: list[Positions] = []
        self._held = self._total = 0
        self._spare = np.empty(0, ROW)  # from a run that has gone to disk

    def add(self, positions: Positions) -> None:
        if self._held >= RUN_ROWS * (_LONGER if len(self._runs) >= _SHORT_RUNS else 1):
            self._seal()
        self._batches.append(positions)
        self._held += int(positions.kept.sum())

    def finish(self) -> list[Run]:
        """The runs, which are all in memory or all on disk."""
        self._seal()
        return self._runs

    def _seal(self) -> None:
        self._total += self._held
        self._runs.append(self._sorted())
        self._batches, self._held = [], 0
        if self._spill or self._total > MEMORY_ROWS:
            for number, run in enumerate(self._runs):
                if isinstance(run.store, InMemory):
                    with writing_work_file(path := self._path_of(number)) as file:
                        file.write(run.store.rows.view(np.uint8).data)
                    self._runs[number] = replace(run, store=OnDisk(path))
                    self._spare = max(self._spare, run.store.rows, key=len)

    def _sorted(self) -> Run:
        """A counting sort. Each thread fills its own stretch of every vessel's rows."""
        vessels, each = self._vessel_order(), len(self._batches) // thread_count() + 1
        shares = [self._batches[at : at + each] for at in range(0, len(self._batches), each)]
        counts = np.zeros((len(shares), len(vessels) + 1), np.int64)
        for count, batches in zip(counts, shares, strict=True):
            for batch in batches:
                np.add.at(count, batch.senders.vessel, batch.kept)
        sizes, fits = counts.sum(axis=0)[vessels], self._held <= len(self._spare)
        rows = self._spare[: self._held] if fits else np.empty(self._held, ROW)
        starts = np.cumsum(counts, axis=0) - counts
        starts[:, vessels] += np.cumsum(sizes) - sizes

        def fill(share: int) -> None:
            for batch in shares[share]:
                measures = (_read_only(batch.measures[name]) for name in MEASURES)
                _scatter(starts[share], rows, batch.sender, batch.senders, *measures)

        list(map_on_threads(fill, range(len(shares))))
        return Run(InMemory(rows), vessels[sizes > 0], sizes[sizes > 0])


def _read_only(column: NDArray[Any]) -> NDArray[Any]:
    """Some columns come so, and each mixture would be compiled separately."""
    view = np.ascontiguousarray(column).view()
    view.flags.writeable = False
    return view


@kernel
def _scatter(
    starts: Ints,
    rows: Rows,
    sender: Numbers,
    senders: Senders,
    time: Floats,
    lon: Floats,
    lat: Floats,
    sog: Floats,
    cog: Floats,
    heading: Floats,
) -> None:
    vessel, _, nav_status, long_range, voyage = senders
    for i, s in enumerate(sender):
        if s < 0:
            continue
        row = rows[starts[vessel[s]]]
        starts[vessel[s]] += 1
        row["time"], row["lon"], row["lat"] = time[i], lon[i], lat[i]
        row["sog"], row["cog"], row["heading"] = sog[i], cog[i], heading[i]
        row["nav_status"] = nav_status[s]
        row["voyage"], row["long_range"] = voyage[s], long_range[s]


@kernel
def place_rows(source: Rows, vessels: Ints, sizes: Ints, starts: Ints, rows: Rows) -> None:
    """Copy a run's rows to where each vessel's next one belongs, and number them."""
    taken = 0
    for i, vessel in enumerate(vessels):
        for j in range(sizes[i] if vessel >= 0 else 0):
            rows[starts[vessel] + j] = source[taken + j]
            rows[starts[vessel] + j]["vessel"] = vessel
        starts[vessel] += sizes[i]
        taken += sizes[i]
