"""When and where boats were apparently fishing: one pass finds the boats, and one follows them."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, Unpack, get_args

import polars as pl

from wakeline.ais.options import Selection
from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.pipeline.passes import one_pass
from wakeline.pipeline.wanted import WantedShips
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, opened
from wakeline.vessels.api import Model, as_classifier
from wakeline.vessels.fishing.activity import Activity, fishing_boats
from wakeline.vessels.judging import vessel_types

Row = Literal["event", "vessel", "position"]


def find_fishing(
    source: Source, model: Model = None, *, per: Row = "event", **reading: Unpack[Reading]
) -> pl.DataFrame:
    """Apparent fishing by the boats that declare it, or that `model` takes for fishing boats.

    A row is a spell of fishing, a boat with its hours, or a fix. `area`, `mmsi` and `type` choose
    rows of the result: the rest is still read, to tell what the boats are and what they do.
    """
    return pl.concat(fishing_parts(source, model, per, reading))


def fishing_parts(
    source: Source, model: Model, per: Row, reading: Reading
) -> Iterator[pl.DataFrame]:
    """The table of `find_fishing`, in pieces."""
    if per not in get_args(Row):
        raise WakelineError(f"Rows can be per event, vessel or position, not per {per}.")
    classifier = as_classifier(model)
    if "fishing" not in classifier.classes_:
        raise WakelineError("This model has no class 'fishing'; leave out --model.")
    area, wanted = Selection.of({"area": reading.pop("area", None)}).area, WantedShips(reading)
    with opened(source, **reading) as traffic:
        parts = one_pass(traffic, classifier.judge(), wanted)
        types, _ = vessel_types(classifier.model, parts, traffic.tally)
        wanted.refuse_none()
        boats = fishing_boats(wanted.rows_of(types))
        if boats.is_empty():
            traffic.tally.note("No vessel declares that it fishes, or moves like a fishing boat.")
        yield from traffic.map(partial(_table, per, boats, area))


def _table(per: Row, boats: pl.DataFrame, area: Area | None, fleet: Fleet) -> pl.DataFrame:
    activity = Activity.of(fleet, boats["mmsi"], area)
    if per == "position":
        return activity.positions()
    if per == "event":
        return activity.events()
    totals = (
        activity.events()
        .group_by("mmsi")
        .agg(pl.len().alias("events"), pl.sum("hours").round(3), pl.min("start"), pl.max("end"))
    )
    present = boats.filter(pl.col("mmsi").is_in(activity.present().implode()))
    return present.join(totals, "mmsi", "left", maintain_order="left").with_columns(
        pl.col("events", "hours").fill_null(0)
    )
