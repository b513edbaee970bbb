"""Trips put on routes. The one matching serves the routes' counts, the trips and the voyages."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.geo.cells import find
from wakeline.learning.sampling import Labelled
from wakeline.pipeline.passes import Collector, collect
from wakeline.pipeline.waters import has_position_in
from wakeline.routes.matching import NO_ROUTE, Match, coverage, tolerant
from wakeline.routes.names import end_names
from wakeline.routes.network import RouteNetwork
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.paths import Paths
from wakeline.tracks.summary import summarise
from wakeline.tracks.traffic import Traffic

log = logging.getLogger("wakeline")

_COLUMNS = (
    *("mmsi", "trip", "start", "end", "route", "offset_m", "name", "declared_type"),
    *("origin", "destination", "distance_m", "coverage", "complete"),
)


class RouteModel(Protocol):
    """A classifier that chooses the route of each trip that fits one."""

    routes_: tuple[str, ...]

    def predict_trips(self, trips: Tracks) -> list[str]: ...


@dataclass(frozen=True)
class KnownMatches:
    """Trips matched all at once, which visits each route once and not once for every part."""

    keys: Ints  # sorted; see `Labelled`
    match: Match

    @classmethod
    def of(cls, match: Match, keys: Ints) -> Self:
        distinct, rows, counts = np.unique(keys, return_index=True, return_counts=True)
        # Two ships that share an id and set out in the same second share a key too.
        return cls(distinct[counts == 1], match.take(rows[counts == 1]))

    def of_fleet(self, fleet: Fleet) -> Match | None:
        """Of the fleet's whole trips, if every one is known."""
        rows = find(self.keys, keyed_trips(fleet).keys)
        return self.match.take(rows) if (rows >= 0).all() else None


def keyed_trips(fleet: Fleet) -> Labelled:
    trips = fleet.trips
    return Labelled.of(trips, fleet.ids(trips), np.zeros(len(trips), np.int64))


@dataclass(frozen=True)
class MatchedPart:
    """One part's trips that enter the map's area."""

    # As in `assign_routes`, but `route` is an index or `NO_ROUTE`, the ends are coordinates, and
    # `vessel` is a row of the fleet's.
    trips: pl.DataFrame
    partly_outside: int
    wholly_outside: int

    @classmethod
    def of(
        cls,
        network: RouteNetwork,
        model: RouteModel | None,
        known: KnownMatches | None,
        geometry: bool,
        fleet: Fleet,
    ) -> Self:
        """A trip is listed whole, and matched by its part in the area."""
        whole, (inside, rows) = fleet.trips, fleet.trips_in(network.area)
        match = known.of_fleet(fleet) if known and inside is whole else None
        match = match or network.match(inside)
        if model is not None:
            _let_model_choose(network, model, inside, match)
        first, last = whole.offsets[rows], whole.offsets[rows + 1] - 1
        table = summarise(fleet, whole, geometry=geometry)[rows].with_columns(
            trip=fleet.trip_ids.gather(rows),
            route=match.route,
            offset_m=pl.Series(match.offset_m.round(1), nan_to_null=True),
            coverage=pl.Series(match.coverage.round(3), nan_to_null=True),
            complete=fleet.trip_complete[rows],
            ends=np.column_stack(
                [whole.lon[first], whole.lon[last], whole.lat[first], whole.lat[last]]
            ),
            vessel=inside.vessel,
        )
        partly_outside = int((inside.sizes < whole.sizes[rows]).sum())
        return cls(table, partly_outside, len(whole) - len(rows))


class MatchedTrips(Collector[MatchedPart]):
    def __init__(
        self,
        network: RouteNetwork,
        model: RouteModel | None = None,
        known: KnownMatches | None = None,
        geometry: bool = False,
    ) -> None:
        super().__init__(partial(MatchedPart.of, network, model, known, geometry))
        self._ids = network.ids

    def rename(self, ids: Sequence[str]) -> None:
        """Routes that are being learned get their ids only once their trips are counted."""
        self._ids = tuple(ids)

    def routes(self) -> pl.DataFrame:
        """The trips, with their routes' ids."""
        trips = pl.concat(part.trips for part in self.parts)
        route = pl.Series("route", [*self._ids, None], pl.String).gather(trips["route"])
        return trips.with_columns(route).sort("mmsi", "start", maintain_order=True)

    def table(self) -> pl.DataFrame:
        """The result of `assign_routes`."""
        trips = self.routes()
        origin, destination = end_names(*trips["ends"].to_numpy().T.reshape(2, 2, len(trips)))
        trips = trips.with_columns(origin=origin, destination=destination)
        return trips.select(*_COLUMNS, cs.by_name("geometry", require_all=False))

    def remarks(self) -> list[str]:
        """Sentences on the trips that leave the map's area."""
        counts = {
            "wholly outside the map's area, and left out": sum(
                part.wholly_outside for part in self.parts
            ),
            "partly outside the map's area, and matched by their part inside": sum(
                part.partly_outside for part in self.parts
            ),
        }
        return [f"Trips {what}: {count:,}." for what, count in counts.items() if count]


def trips_on_routes(
    traffic: Traffic, network: RouteNetwork, model: RouteModel | None, geometry: bool = False
) -> pl.DataFrame:
    """The result of `assign_routes`, in one pass."""
    area = network.area
    matched = MatchedTrips(network, model, geometry=geometry)
    in_area = Collector(partial(has_position_in, area))
    collect(traffic, matched, in_area)
    if not any(in_area.parts):
        box = f"--bbox={area.west:g},{area.south:g},{area.east:g},{area.north:g}"
        raise WakelineError(
            f"No position lies in the route map's area ({box}); learn a map of these waters with "
            "`wakeline routes learn`."
        )
    for remark in matched.remarks():
        log.info(remark)
    if (table := matched.table()).is_empty():
        log.warning("No ship made a trip in the route map's area.")
    return table


def check_model(network: RouteNetwork, model: RouteModel) -> None:
    if unknown := sorted(set(model.routes_) - set(network.ids)):
        raise WakelineError(
            f"The model knows a route, {unknown[0]}, that this map lacks; train it on this map "
            "with `wakeline routes train`."
        )


def _let_model_choose(
    network: RouteNetwork, model: RouteModel, trips: Tracks, match: Match
) -> None:
    route, offset, covered = match
    if not (fits := route != NO_ROUTE).any():
        return
    route[fits] = [network.ids.index(name) for name in model.predict_trips(trips.take(fits))]
    paths = Paths.of(trips)
    for index in np.unique(route[fits]):
        on = np.flatnonzero(route == index)
        corridor = network.routes[index].geometry
        passage = tolerant(corridor).follow(paths, on)
        offset[on] = np.where(passage.alongside > 0, passage.offset, np.nan)
        covered[on] = coverage(corridor, passage)
