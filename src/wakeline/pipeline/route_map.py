"""The routes of an area with their traffic baseline, and the one file that keeps them."""

import os
from dataclasses import dataclass
from typing import Self

from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.learning.model_file import Member, ModelFile
from wakeline.routes.network import RouteNetwork


@dataclass(frozen=True, eq=False, repr=False)
class RouteMap(RouteNetwork):
    """Directed routes, and what is usual in and beside them, for finding anomalies."""

    baseline: TrafficBaseline | None = None  # only a map without routes has none

    def _members(self) -> dict[str, Member]:
        return super()._members() | (self.baseline.members() if self.baseline else {})

    @classmethod
    def _restore(cls, saved: ModelFile) -> Self:
        network = RouteNetwork._restore(saved)
        if not network.routes:
            return cls(network.area)
        baseline = TrafficBaseline.restore(saved, len(network.stations.lon))
        return cls(network.area, network.routes, baseline)


def as_route_map(routes: RouteMap | str | os.PathLike[str]) -> RouteMap:
    return routes if isinstance(routes, RouteMap) else RouteMap.load(routes)
