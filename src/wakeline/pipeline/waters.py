"""Where the traffic is: the box around all of it, and its busy areas."""

from collections import Counter
from collections.abc import Sequence

from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.pipeline.passes import Collector
from wakeline.routes.busy_areas import busy_areas, vessels_by_cell
from wakeline.routes.extent import covered_cells, enclosing
from wakeline.routes.route import Route
from wakeline.tracks.fleet import Fleet


class Extent(Collector[set[int]]):
    def __init__(self) -> None:
        super().__init__(_covered_cells)
        self._cells: set[int] = set()

    def add(self, part: set[int]) -> None:
        self._cells |= part

    def area(self, routes: Sequence[Route] = ()) -> Area:
        """The box around every position, and around the corridors of `routes`."""
        if not self._cells:
            raise WakelineError("No valid position is left to show; check the input.")
        return enclosing(self._cells.union(*(covered_cells(*each.corridor()) for each in routes)))


class BusyAreas(Collector[Counter[int]]):
    def __init__(self) -> None:
        super().__init__(vessels_by_cell)
        self._counts = Counter[int]()

    def add(self, part: Counter[int]) -> None:
        self._counts.update(part)

    def areas(self) -> list[Area]:
        return busy_areas(self._counts)


def has_position_in(area: Area, fleet: Fleet) -> bool:
    return bool(area.contains(fleet.tracks.lon, fleet.tracks.lat).any())


def _covered_cells(fleet: Fleet) -> set[int]:
    return covered_cells(fleet.tracks.lon, fleet.tracks.lat)
