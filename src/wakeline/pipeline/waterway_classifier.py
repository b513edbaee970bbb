"""Learning a route map's routes with one of the waterways paper's classifiers."""

import logging
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self, Unpack

import numpy as np
import polars as pl

from wakeline.atomic import check_writable
from wakeline.compiled import Mask
from wakeline.errors import WakelineError
from wakeline.learning.metrics import Scores
from wakeline.learning.model_file import open_model, save_model
from wakeline.learning.sampling import Labelled, sample
from wakeline.learning.splits import hold_out
from wakeline.pipeline.matched_trips import check_model, trips_on_routes
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.routes.waterways.inputs import Frame
from wakeline.routes.waterways.model import PAPER_RECIPE, PAPER_TRIP_COUNT, TripModel, check_network
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, opened

log = logging.getLogger("wakeline")

_KIND = "waterway model"
_FEWEST_TRIPS = 5  # of one route


class WaterwayClassifier:
    """Names a trip's route with ``resnet50`` on its image, or ``dense`` or ``svm`` on its points.

    It learns from the route map's own assignment, so its examples are model-labelled. At most
    ``max_trips`` are used, shared evenly among the routes. ``svm`` trains without PyTorch, and all
    three predict without it.

    After ``fit``: ``routes_``, the ids that it knows, and ``scores_``, its agreement with the map
    on a fifth of the vessels, which it did not learn from.
    """

    routes_: tuple[str, ...]
    scores_: Scores
    model_: TripModel

    def __init__(
        self,
        network: str = "resnet50",
        *,
        epochs: int = PAPER_RECIPE.epochs,
        max_trips: int = PAPER_TRIP_COUNT,
        seed: int = 0,
    ) -> None:
        self.network = network
        self.epochs = epochs
        self.max_trips = max_trips
        self.seed = seed

    def fit(
        self,
        source: Source,
        routes: RouteMap | str | os.PathLike[str],
        *,
        checkpoint: Path | None = None,
        **reading: Unpack[Reading],
    ) -> Self:
        """Learn ``routes``. With a ``checkpoint`` path, an interrupted call can be carried on."""
        self.check()
        if checkpoint is not None:
            checkpoint = check_writable(checkpoint)
        route_map = as_route_map(routes)
        reading.setdefault("single_pass", True)
        with opened(source, **reading) as traffic:
            parts = traffic.map(partial(_on_routes, route_map))
            trips, _ = sample(parts, self.max_trips, len(route_map.ids))
        trips, ids = _busy_routes(trips, route_map.ids)
        held = _held_out(trips, self.seed)
        recipe = replace(PAPER_RECIPE, epochs=self.epochs, seed=self.seed)
        model = TripModel(self.network, Frame.of(trips.tracks, route_map.area), recipe)
        self.model_, self.routes_ = model.fit(trips.tracks, trips.labels, held, checkpoint), ids
        self.scores_ = Scores.of(trips.labels[held], model.predict(trips.tracks.take(held)), ids)
        return self

    def check(self) -> None:
        """Refuse settings that ``fit`` cannot work with."""
        check_network(self.network)
        if self.epochs < 1 or self.max_trips < 1 or self.seed < 0:
            raise WakelineError("Give --epochs and --max-trips above 0, and a --seed from 0.")

    def predict(
        self, source: Source, routes: RouteMap | str | os.PathLike[str], **reading: Unpack[Reading]
    ) -> pl.DataFrame:
        """``assign_routes`` with this model choosing the route of each trip that fits one."""
        self._check_fitted()
        check_model(route_map := as_route_map(routes), self)
        reading.setdefault("single_pass", True)
        with opened(source, **reading) as traffic:
            return trips_on_routes(traffic, route_map, self)

    def predict_trips(self, trips: Tracks) -> list[str]:
        """A route id for each trip, however odd the trip."""
        self._check_fitted()
        return [self.routes_[label] for label in self.model_.predict(trips)]

    def save(self, path: str | os.PathLike[str]) -> None:
        self._check_fitted()
        manifest, members = self.model_.saved()
        settings = {"epochs": self.epochs, "max_trips": self.max_trips, "seed": self.seed}
        manifest |= {
            "classes": self.routes_,
            "settings": settings,
            "scores": self.scores_.to_json(),
        }
        save_model(path, _KIND, manifest, members)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open_model(path, _KIND) as saved:
            classifier = cls(saved.manifest["network"], **saved.manifest["settings"])
            classifier.model_ = TripModel.restore(saved)
            classifier.routes_ = tuple(saved.manifest["classes"])
            classifier.scores_ = Scores.from_json(saved.manifest["scores"])
        return classifier

    def _check_fitted(self) -> None:
        if not hasattr(self, "scores_"):
            raise WakelineError("This classifier has learned nothing yet; call fit or load first.")


def _on_routes(route_map: RouteMap, fleet: Fleet) -> Labelled:
    trips, _ = fleet.trips_in(route_map.area)
    return Labelled.of(trips, fleet.ids(trips), route_map.match(trips).route)


def _busy_routes(trips: Labelled, ids: tuple[str, ...]) -> tuple[Labelled, tuple[str, ...]]:
    """Only the routes with enough trips, numbered afresh."""
    busy = np.bincount(trips.labels, minlength=len(ids)) >= _FEWEST_TRIPS
    if busy.sum() < 2:
        raise WakelineError(
            f"Fewer than two of the map's routes have {_FEWEST_TRIPS} trips to learn from; give "
            "more data from the map's area, or raise --max-trips."
        )
    if not busy.all():
        log.warning("Left out %d routes with fewer than %d trips.", (~busy).sum(), _FEWEST_TRIPS)
    trips = trips.take(busy[trips.labels])
    renumbered = replace(trips, labels=(np.cumsum(busy) - 1)[trips.labels])
    return renumbered, tuple(name for name, kept in zip(ids, busy, strict=True) if kept)


def _held_out(trips: Labelled, seed: int) -> Mask:
    """A fifth of the vessels, but never every vessel of a route: a ferry line may have just one."""
    vessels = trips.tracks.vessel
    held = hold_out(vessels, trips.labels, seed=seed)
    unlearned = ~np.isin(trips.labels, trips.labels[~held])
    return held & ~np.isin(vessels, vessels[unlearned])
