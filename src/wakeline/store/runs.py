"""Sorting positions by vessel in runs, which go to disk when they outgrow memory."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.fixes import MEASURES, Positions, Senders
from wakeline.ais.interning import Numbers
from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.store.scratch import Scratch
from wakeline.threads import map_on_threads, thread_count

# Rows, not columns: a part then takes one read from each run, and a fix one cache miss.
ROW = np.dtype(
    [
        *((name, np.float64) for name in MEASURES),
        *(("vessel", np.int32), ("voyage", np.uint16)),
        *(("nav_status", np.int8), ("long_range", np.int8)),
    ],
    align=True,
)
Rows = NDArray[np.void]

RUN_ROWS = 10_000_000  # 560 MB


@dataclass(frozen=True)
class InMemory:
    rows: Rows

    def read(self, start: int, stop: int) -> Rows:
        return self.rows[start:stop]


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
        self._batches: list[tuple[Positions, Ints]] = []  # with the rows kept of each sender
        self._held = 0

    def add(self, positions: Positions) -> None:
        sizes = np.bincount(positions.sender + 1, minlength=len(positions.senders.vessel) + 1)[1:]
        if self._held and self._held + sizes.sum() > RUN_ROWS:
            self._seal(spill=True)
        self._batches.append((positions, sizes))
        self._held += int(sizes.sum())

    def finish(self, *, spill: bool) -> list[Run]:
        """All the runs. Either there is one, in memory, or all are on disk."""
        self._seal(spill=spill or bool(self._runs))
        return self._runs

    def _seal(self, *, spill: bool) -> None:
        """A counting sort. Each thread fills its own stretch of every vessel's rows."""
        vessels, each = self._vessel_order(), len(self._batches) // thread_count() + 1
        shares = [self._batches[at : at + each] for at in range(0, len(self._batches), each)]
        counts = np.zeros((len(shares), len(vessels) + 1), np.int64)
        for count, batches in zip(counts, shares, strict=True):
            for batch, rows_of_sender in batches:
                np.add.at(count, batch.senders.vessel, rows_of_sender)
        sizes, rows = counts.sum(axis=0)[vessels], np.empty(self._held, ROW)
        starts = np.cumsum(counts, axis=0) - counts
        starts[:, vessels] += np.cumsum(sizes) - sizes

        def fill(share: int) -> None:
            for batch, _ in shares[share]:
                measures = (_read_only(batch.measures[name]) for name in MEASURES)
                _scatter(starts[share], rows, batch.sender, batch.senders, *measures)

        list(map_on_threads(fill, range(len(shares))))
        self._batches, self._held = [], 0
        store = self._write(rows) if spill else InMemory(rows)
        self._runs.append(Run(store, vessels[sizes > 0], sizes[sizes > 0]))

    def _write(self, rows: Rows) -> OnDisk:
        try:
            path = self._scratch.path(f"run-{len(self._runs)}")
            with path.open("wb") as file:
                file.write(rows.view(np.uint8).data)
        except OSError as error:
            raise WakelineError(
                f"Cannot keep partitions in {self._scratch.parent} ({error.strerror}); give "
                f"--work-dir a folder with room for {ROW.itemsize} bytes a position."
            ) from error
        return OnDisk(path)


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
        row["vessel"], row["nav_status"] = vessel[s], nav_status[s]
        row["voyage"], row["long_range"] = voyage[s], long_range[s]
