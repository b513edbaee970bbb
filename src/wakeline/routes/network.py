"""The routes of an area."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints
from wakeline.geo.area import Area
from wakeline.geo.shapes import as_column
from wakeline.learning.model_file import Member, ModelFile, open_model, save_model
from wakeline.routes import gis
from wakeline.routes.matching import Match, match_on_threads
from wakeline.routes.names import route_names
from wakeline.routes.placement import Placement, Stations, place_on
from wakeline.routes.route import Route
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.paths import Paths

_KIND = "route map"
_STATION_COLUMNS = ("lon", "lat", "left", "right", "speeds", "flow")


@dataclass(frozen=True, eq=False)
class RouteNetwork:
    """Directed routes, busiest first, and the area in which they were learned.

    A two-way channel is two routes, and routes may share water.
    """

    area: Area
    routes: tuple[Route, ...] = ()

    def __repr__(self) -> str:
        box = ",".join(f"{side:g}" for side in self.area.to_json()["bbox"])
        return f"{type(self).__name__}({len(self.routes)} routes in {box})"

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(route.id for route in self.routes)

    @cached_property
    def stations(self) -> Stations:
        return Stations.of(self.routes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(route_names(self.routes))

    def table(self, *, geometry: bool = False) -> pl.DataFrame:
        """A row for each route: its traffic, length, usual width and speeds, and centre line."""
        schema = {"route": pl.String, **dict.fromkeys(("trips", "vessels"), pl.Int64)}
        measures = ("length_m", "width_m", "speed_low", "speed", "speed_high")
        schema |= dict.fromkeys(measures, pl.Float64) | {"name": pl.String, "transits": pl.Int64}
        rows = [
            (*_summary(route), name, route.transits)
            for route, name in zip(self.routes, self.names, strict=True)
        ]
        table = pl.DataFrame(rows, schema, orient="row").fill_nan(None)
        return table.with_columns(as_column(gis.centre_lines(self.stations))) if geometry else table

    def features(self) -> pl.DataFrame:
        """The table twice: with corridors, then with the centre lines to draw over them."""
        lines = self.table(geometry=True).with_columns(kind=pl.lit("centre_line"))
        outlines = as_column(gis.corridors(self.routes))
        return pl.concat([lines.with_columns(outlines, kind=pl.lit("corridor")), lines])

    def match(self, tracks: Tracks) -> Match:
        """The route, if any, that holds at least half of each track."""
        corridors = [route.geometry for route in self.routes]
        return match_on_threads(Paths.of(tracks), corridors, [route.flow for route in self.routes])

    def locate(self, lon: Floats, lat: Floats, route: Ints) -> Placement:
        """Each point against the given route, however far away it is."""
        return Placement.of(self.stations, route, place_on(self.routes, lon, lat, route))

    def save(self, path: str | os.PathLike[str]) -> None:
        routes = [
            {"id": each.id, "stations": len(each.lon), "trips": each.trips, "vessels": each.vessels}
            | {"transits": each.transits, "name": each.name}
            for each in self.routes
        ]
        save_model(path, _KIND, {"area": self.area.to_json(), "routes": routes}, self._members())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open_model(path, _KIND) as saved:
            return cls._restore(saved)

    def _members(self) -> dict[str, Member]:
        return {f"{name}.npy": getattr(self.stations, name) for name in _STATION_COLUMNS}

    @classmethod
    def _restore(cls, saved: ModelFile) -> Self:
        entries = saved.manifest["routes"]
        bounds = offsets_of([entry["stations"] for entry in entries])
        columns = {name: saved.array(f"{name}.npy") for name in _STATION_COLUMNS}
        _check_stations(columns, bounds)
        routes = tuple(
            Route(
                id=str(entry["id"]),
                trips=int(entry["trips"]),
                vessels=int(entry["vessels"]),
                transits=None if entry.get("transits") is None else int(entry["transits"]),
                name=str(entry.get("name", "")),
                **{name: column[first:end] for name, column in columns.items()},
            )
            for entry, first, end in zip(entries, bounds[:-1], bounds[1:], strict=True)
        )
        return cls(Area.from_json(saved.manifest["area"]), routes)


def _summary(route: Route) -> tuple[str | float, ...]:
    width = float(np.median(route.left + route.right))
    speeds = np.median(route.speeds, axis=0).round(1).tolist()
    return route.id, route.trips, route.vessels, round(route.length_m), round(width), *speeds


def _check_stations(columns: dict[str, Floats], bounds: Ints) -> None:
    """The compiled loops trust these sizes."""
    for name, column in columns.items():
        shape = (bounds[-1], 3) if name == "speeds" else (bounds[-1],)
        known = name == "speeds" or np.isfinite(column).all()
        if column.shape != shape or column.dtype != np.float64 or not known:
            raise ValueError(name)
    if (np.diff(bounds) < 2).any():
        raise ValueError("a route needs two stations")
