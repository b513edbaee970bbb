"""Stops clustered into places, which are named after towns or after the user's own ports."""

import numpy as np
import polars as pl

from wakeline.geo.cells import Cells, distinct, find
from wakeline.geo.groups import density_peaks
from wakeline.geo.towns import LOCAL, OUTSKIRTS_M, PORT, nearest_towns, place_name
from wakeline.ports.kinds import ADRIFT, ANCHORAGE, BERTH
from wakeline.ports.own_ports import OwnPorts

_CELLS = {BERTH: Cells(400.0), ANCHORAGE: Cells(2000.0), ADRIFT: Cells(2000.0)}
_OFF_A_TOWN = (pl.col("kind") == ANCHORAGE) & (pl.col("town_m") <= OUTSKIRTS_M)


def place_names(stops: pl.DataFrame, own: OwnPorts | None) -> pl.DataFrame:
    """From `lon, lat, kind`: each stop's `place`, and the `port_code` of the user's port."""
    name = (
        pl.when(pl.col("kind") == BERTH)
        .then("town")
        .when(_OFF_A_TOWN & ~pl.col("town").str.contains(" km "))
        .then(pl.col("town") + " anchorage")
        .otherwise(place_name())
    )
    return _named(stops, own, LOCAL, name).rename({"name": "place"})


def port_names(stops: pl.DataFrame, own: OwnPorts | None) -> pl.DataFrame:
    """The same for each stop's `port`, which is null adrift and far from any town."""
    name = pl.when((pl.col("kind") == BERTH) | _OFF_A_TOWN).then("town")
    return _named(stops, own, PORT, name).rename({"name": "port"})


def _named(stops: pl.DataFrame, own: OwnPorts | None, power: float, name: pl.Expr) -> pl.DataFrame:
    lon, lat = stops["lon"].to_numpy(), stops["lat"].to_numpy()
    peak = np.arange(len(stops))
    for kind, cells in _CELLS.items():
        (rows,) = (stops["kind"] == kind).to_numpy().nonzero()
        peak[rows] = rows[density_peaks(lon[rows], lat[rows], cells)]
    peaks = distinct(peak)
    towns = nearest_towns(lon[peaks], lat[peaks], power)[find(peaks, peak)]
    # The Freeports of Texas and of the Bahamas must not add up.
    where = pl.when(pl.col("town_at").n_unique().over("town") > 1).then(
        " (" + pl.col("town_at") + ")"
    )
    names = towns.with_columns(stops["kind"]).select(
        name=name + where.fill_null(""), port_code=pl.lit(None, pl.String)
    )
    if own is None:
        return names
    theirs = own.at(lon, lat, (stops["kind"] == BERTH).to_numpy())
    return theirs.with_columns(pl.col("name").fill_null(names["name"]))
