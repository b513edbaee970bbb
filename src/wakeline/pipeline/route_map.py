"""The routes of an area with their traffic baseline, and the one file that keeps them."""

import os
from dataclasses import dataclass, fields
from typing import Self

from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.learning.model_file import Member, ModelFile
from wakeline.routes.network import RouteNetwork

_BASELINE = "layers/{}.npy"


@dataclass(frozen=True, eq=False, repr=False)
class RouteMap(RouteNetwork):
    """Directed routes, and what is usual in and beside them, for finding anomalies."""

    baseline: TrafficBaseline | None = None  # only a map without routes has none

    def _members(self) -> dict[str, Member]:
        arrays = vars(self.baseline) if self.baseline else {}
        return super()._members() | {_BASELINE.format(name): each for name, each in arrays.items()}

    @classmethod
    def _restore(cls, saved: ModelFile) -> Self:
        network, names = RouteNetwork._restore(saved), (f.name for f in fields(TrafficBaseline))
        if not network.routes:
            return cls(network.area)
        arrays = {name: saved.array(_BASELINE.format(name)) for name in names}
        return cls(network.area, network.routes, TrafficBaseline(**arrays))


def as_route_map(routes: RouteMap | str | os.PathLike[str]) -> RouteMap:
    return routes if isinstance(routes, RouteMap) else RouteMap.load(routes)
