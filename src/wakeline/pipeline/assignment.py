"""Put every trip on a route."""

import os
from typing import Unpack

import polars as pl

from wakeline.pipeline.matched_trips import check_model, trips_on_routes
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.pipeline.waterway_classifier import WaterwayClassifier
from wakeline.tracks.traffic import Reading, Source, opened


def assign_routes(
    source: Source,
    routes: RouteMap | str | os.PathLike[str],
    *,
    model: WaterwayClassifier | str | os.PathLike[str] | None = None,
    geometry: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """A row for each trip that enters the map's area, with its route, origin and destination.

    The trips and their ids are those of `cut_tracks(cut="trips")`. One that leaves the area is
    listed whole, and matched by its part inside. `route` is null for a trip that fits none, and
    `offset_m` is the mean distance from the centre line. With a `model`, that chooses the route of
    every trip that fits one. With `geometry`, each trip has its line as WKB.
    """
    route_map = as_route_map(routes)
    classifier = None if model is None else classifier_for(route_map, model)
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        return trips_on_routes(traffic, route_map, classifier, geometry)


def classifier_for(
    route_map: RouteMap, model: WaterwayClassifier | str | os.PathLike[str]
) -> WaterwayClassifier:
    """The model, provided that the map has all its routes."""
    classifier = model if isinstance(model, WaterwayClassifier) else WaterwayClassifier.load(model)
    check_model(route_map, classifier)
    return classifier
