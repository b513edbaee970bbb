"""The routes of an area with their traffic baseline, and the one file that keeps them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wakeline.anomalies.baseline import TrafficBaseline
from wakeline.atomic import atomic_output
from wakeline.learning.model_file import Member, ModelFile
from wakeline.output.geometry import geojson_features, write_geojson
from wakeline.output.tables import write_table
from wakeline.routes.network import RouteNetwork


@dataclass(frozen=True, eq=False, repr=False)
class RouteMap(RouteNetwork):
    """Directed routes, and what is usual in and beside them, for finding anomalies."""

    baseline: TrafficBaseline | None = None  # only a map without routes has none

    def to_geojson(self) -> dict[str, Any]:
        """A centre line and a corridor for each route, with the columns of `table`."""
        features = geojson_features(self.features())
        return {"type": "FeatureCollection", "features": list(map(json.loads, features))}

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the routes for a GIS. Once edited, they come back through `learn_routes(drawn=)`.

        GeoJSON and GeoPackage get the corridors too. Parquet and CSV have a row for each route.
        """
        if Path(path).suffix.lower() == ".json":
            with atomic_output(path) as draft:
                write_geojson(iter([self.features()]), draft)
        elif Path(path).suffix.lower() in (".geojson", ".gpkg"):
            write_table(self.features(), path)
        else:
            write_table(self.table(geometry=True), path)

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
