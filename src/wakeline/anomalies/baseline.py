"""The traffic baseline: what ships usually do in and beside the routes."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.ship_types import CLASSES
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.cells import Cells, find
from wakeline.learning.model_file import Member, ModelFile

SECTORS = 12  # of the compass
TYPES = len(CLASSES) + 1  # the last is for ships that declare none
SMALLEST_CELL = 100.0  # metres
_MEMBER = "layers/{}.npy"


@dataclass(frozen=True)
class TrafficBaseline:
    """A sparse grid. All but the last two arrays have a row for each of the sorted `cells`."""

    cell_size: Floats  # one number, in metres
    cells: Ints
    station: Ints  # of the nearest corridor, as a row of the map's `stations`
    between: Mask  # flanked by routes that run opposite ways
    # (cells, sectors): votes for the courses within 45 degrees of each sector
    passes: NDArray[np.int32]
    busy: Ints  # votes along the centre line at that station, either way
    halts: Ints  # stops and turnarounds in and around the cell
    speeds: NDArray[Any]  # (cells, 3): low, usual and high knots, in single precision
    typed_cells: Ints  # cell row * types + type, where a type has speeds of its own
    typed_speeds: NDArray[Any]

    @classmethod
    def restore(cls, saved: ModelFile, stations: int) -> Self:
        """From the file of a map with so many stations. Raises ValueError if they do not fit."""
        baseline = cls(**{f.name: saved.array(_MEMBER.format(f.name)) for f in fields(cls)})
        baseline._check(stations)
        return baseline

    def members(self) -> dict[str, Member]:
        return {_MEMBER.format(field.name): getattr(self, field.name) for field in fields(self)}

    def _check(self, stations: int) -> None:
        cells, typed = self.cells.size, self.typed_cells.size
        layouts: list[tuple[NDArray[Any], str, tuple[int, ...]]] = [
            (self.cell_size, "f", (1,)),
            *((each, "i", (cells,)) for each in (self.cells, self.station, self.busy, self.halts)),
            (self.between, "b", (cells,)),
            (self.passes, "i", (cells, SECTORS)),
            (self.speeds, "f", (cells, 3)),
            (self.typed_cells, "i", (typed,)),
            (self.typed_speeds, "f", (typed, 3)),
        ]
        if any(array.dtype.kind != kind or array.shape != shape for array, kind, shape in layouts):
            raise ValueError("an array of the traffic baseline has the wrong type or shape")
        counts = (self.station, self.passes, self.busy, self.halts, self.typed_cells)
        if not (
            SMALLEST_CELL <= self.cell_size.item() < np.inf
            and all((np.diff(keys) > 0).all() for keys in (self.cells, self.typed_cells))
            and all((array >= 0).all() for array in counts)
            and (self.station < stations).all()
            and (self.typed_cells < cells * TYPES).all()
        ):
            raise ValueError("a value of the traffic baseline is out of range or out of order")

    def rows(self, lon: Floats, lat: Floats) -> Ints:
        """The row of each point's cell, or -1 far from every route."""
        return find(self.cells, Cells(self.cell_size.item()).of(lon, lat))

    def passes_towards(self, rows: Ints, course: Floats) -> Ints:
        return self.passes[rows, sector_of(course)].astype(np.int64)

    def passes_around(self, rows: Ints, course: Floats) -> Ints:
        """The same, summed over each cell and the eight around it."""
        grid = Cells(self.cell_size.item())
        around = find(self.cells, grid.around(*grid.centre(self.cells[rows])))
        return (self.passes[around, sector_of(course)[:, None]] * (around >= 0)).sum(axis=1)

    def speeds_for(self, rows: Ints, types: Ints) -> tuple[Floats, Mask]:
        """Low, usual and high knots, and whether they are the type's own or all traffic's."""
        speeds = self.speeds.take(rows, axis=0)
        typed = find(self.typed_cells, rows * TYPES + types)
        own = typed >= 0
        speeds[own] = self.typed_speeds[typed[own]]
        return speeds, own


def sector_of(course: Floats) -> Ints:
    return (course * (SECTORS / 360)).astype(np.int64) % SECTORS
