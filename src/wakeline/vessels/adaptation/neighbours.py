"""The types of the other vessels that lay and sailed where a vessel did."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.geo.cells import Cells, distinct, find
from wakeline.vessels.ensemble.features import Floats32

CELLS_M = (200.0, 1500.0, 10_000.0)  # a berth, a harbour, a fishing ground or a lane


@dataclass(frozen=True)
class Neighbours:
    """Which of some voting vessels were in which cell: `voter[i]` in `cells[row[i]]`."""

    cells: Ints
    row: Ints
    voter: Ints

    @classmethod
    def of(cls, points: Floats32) -> Self:
        visited = np.sort(_cells(points).reshape(len(points), len(CELLS_M) * points.shape[1]))
        voter, place = np.nonzero(np.diff(visited, prepend=-1))
        cells = distinct(visited)
        return cls(cells, find(cells, visited[voter, place]), voter)

    def rows(self, points: Floats32) -> Ints:
        """(vessels, sizes of cell, points), for `shares`."""
        return find(self.cells, _cells(points))

    def shares(self, votes: Floats, rows: Ints, prior: Floats, own: Floats | None = None) -> Floats:
        """(vessels, classes, sizes of cell): the mean share of the votes in each vessel's cells.

        `votes` has a row for each voter. Every cell also has the `prior` votes, and lacks those
        that are the vessel's `own`.
        """
        size = len(self.cells) + 1  # the last stands for the cells that no voter was in
        counts = np.column_stack(
            [np.bincount(self.row, each, size) for each in votes[self.voter].T]
        )
        counts = (counts + prior).astype(np.float32)
        own = np.zeros((len(rows), len(prior))) if own is None else own
        weights = 1 / (counts.sum(axis=1)[rows] - own.sum(axis=1)[:, None, None])
        sums = (weights[:, :, None].astype(np.float32) @ counts.take(rows, axis=0))[:, :, 0]
        shares = (sums - own[:, None] * weights.sum(axis=2)[:, :, None]) / rows.shape[2]
        return np.asarray(shares.clip(1e-6).transpose(0, 2, 1))


def _cells(points: Floats32) -> Ints:
    lon, lat = points.astype(np.float64).transpose(2, 0, 1)
    each = [Cells(size).of(lon, lat) * len(CELLS_M) + n for n, size in enumerate(CELLS_M)]
    return np.stack(each, axis=1)
