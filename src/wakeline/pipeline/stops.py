"""Where ships lay, and their port calls, in one pass."""

from functools import partial
from typing import Literal, Unpack

import numpy as np
import polars as pl

from wakeline.ais.shape_file import ShapeSource, read_shapes
from wakeline.errors import WakelineError
from wakeline.geo.coastline import shore_distance
from wakeline.geo.shapes import DIGITS
from wakeline.pipeline.passes import one_pass
from wakeline.pipeline.wanted import WantedShips
from wakeline.ports.calls import left_between, port_calls, track_ends
from wakeline.ports.kinds import stop_kinds
from wakeline.ports.own_ports import OwnPorts
from wakeline.ports.places import place_names, port_names
from wakeline.ports.swing import measure_swing
from wakeline.tracks.arrays import as_datetimes
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, opened

_COLUMNS = (
    *("mmsi", "name", "declared_type", "stop", "start", "end", "hours", "lon", "lat"),
    *("kind", "place", "complete", "port_code", "shore_m"),
)


def find_stops(
    source: Source,
    *,
    per: Literal["stop", "call"] = "stop",
    ports: ShapeSource | None = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """A row for each stop, at a `berth`, at an `anchorage` or `adrift`; or for each port call.

    `ports` are your own points or polygons, whose names and codes replace those of the nearest
    towns. `mmsi` and `type` choose rows of the result: the other ships still show where berths are.
    """
    if per not in ("stop", "call"):
        raise WakelineError(f"Rows can be per stop or per call, not per {per}.")
    own, wanted = own_ports(ports), WantedShips(reading)
    reading.setdefault("single_pass", True)
    with opened(source, **reading) as traffic:
        stops = pl.concat(one_pass(traffic, partial(_stops_of, per == "call"), wanted))
    wanted.refuse_none()
    shore = shore_distance(stops["lon"].to_numpy(), stops["lat"].to_numpy())
    stops = stops.with_columns(shore_m=shore.round())
    stops = stops.with_columns(stop_kinds(stops))
    if per == "call":
        return wanted.rows_of(port_calls(stops.with_columns(port_names(stops, own))))
    return wanted.rows_of(stops.with_columns(place_names(stops, own)).select(_COLUMNS))


def own_ports(ports: ShapeSource | None) -> OwnPorts | None:
    return None if ports is None else OwnPorts.of(read_shapes(ports))


def _stops_of(for_calls: bool, fleet: Fleet) -> pl.DataFrame:
    stops = fleet.stops
    start, end, track = (stops[name].to_numpy() for name in ("start", "end", "track"))
    table = fleet.ships(fleet.tracks.vessel[track]).with_columns(
        *measure_swing(fleet),
        *stops.select(pl.col("lon", "lat").round(DIGITS), "complete", stop="id", hull="track"),
        start=as_datetimes(start),
        end=as_datetimes(end),
        hours=np.round((end - start) / 3600, 3),
    )
    if not for_calls:
        return table
    return table.with_columns(*track_ends(fleet), left_between=left_between(fleet))
