"""Port calls: a ship's stops in one port, with the wait before them."""

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Mask
from wakeline.geo.coastline import shore_distance
from wakeline.geo.sphere import distances
from wakeline.ports.kinds import BERTH
from wakeline.tracks.fleet import Fleet

_SHORTEST_WAIT_HOURS = 0.5  # a shorter stop away from a berth is part of the passage
_FURTHEST_WAIT_M = 150_000.0  # from the berth; river ports have their anchorages at sea
_LONGEST_BREAK_S = 24 * 3600.0  # between two stops of one call
_LONGEST_DETOUR_M = 10_000.0  # a ship that gets so much further than its next stop has left


def left_between(fleet: Fleet) -> Mask:
    """For each stop, whether the ship had been away since its last one, or had made none."""
    tracks, stops = fleet.tracks, fleet.stops
    track, start, end, lon, lat, first, last = (
        stops[name].to_numpy() for name in ("track", "start", "end", "lon", "lat", "first", "last")
    )
    # Ten fixes of the way are enough to see a detour.
    way = last[:-1] + np.outer(np.linspace(0, 1, 12)[1:-1], first[1:] - last[:-1]).astype(np.int64)
    furthest = distances(lon[:-1], lat[:-1], tracks.lon[way], tracks.lat[way]).max(axis=0)
    left = np.ones(len(stops), np.bool_)
    left[1:] = furthest - distances(lon[:-1], lat[:-1], lon[1:], lat[1:]) > _LONGEST_DETOUR_M
    left[1:] |= (track[1:] != track[:-1]) | (start[1:] - end[:-1] > _LONGEST_BREAK_S)
    return left


def track_ends(fleet: Fleet) -> pl.DataFrame:
    """For each stop, where its ship was first and last heard."""
    tracks, track = fleet.tracks, fleet.stops["track"].to_numpy()
    ends = {"first": tracks.offsets[track], "last": tracks.offsets[track + 1] - 1}
    axes = {"lon": tracks.lon, "lat": tracks.lat}
    return pl.DataFrame({f"{e}_{a}": axes[a][fix] for e, fix in ends.items() for a in axes})


def port_calls(stops: pl.DataFrame) -> pl.DataFrame:
    """From stops in the order of ship and time, with `hull`, `port` and the two above."""
    berth, port = pl.col("kind") == BERTH, pl.struct("port", "port_code")
    stops = stops.with_columns(approach=pl.col("left_between").cum_sum())
    stops = stops.filter(berth | (pl.col("hours") >= _SHORTEST_WAIT_HOURS))
    stops = _waiting_for_berths(stops).drop_nulls("port")
    stops = stops.with_columns(call=pl.struct("approach", port).rle_id(), at_berth=berth)

    berthed = pl.col("at_berth")
    waited = ~berthed & ((berthed.cum_sum(reverse=True) > 0) | ~berthed.any())
    main = (pl.col("hours") + berthed * pl.col("hours").max()).arg_max()
    calls = stops.group_by("call", maintain_order=True).agg(
        pl.first("mmsi", "name", "declared_type", "hull", "port", "port_code"),
        pl.first("first_lon", "first_lat", "last_lon", "last_lat", "wait_m"),
        pl.last("shore_m"),
        arrival=pl.first("start"),
        departure=pl.last("end"),
        waiting_hours=pl.col("hours").filter(waited).sum(),
        berth_hours=pl.col("hours").filter(berthed).sum(),
        complete=pl.col("complete").all(),
        stops=pl.len().cast(pl.Int64),
        lon=pl.col("lon").get(main),
        lat=pl.col("lat").get(main),
    )
    previous, following = (
        pl.when(pl.struct("mmsi", "hull").shift(by) == pl.struct("mmsi", "hull")).then(
            pl.col("port").shift(by)
        )
        for by in (1, -1)
    )
    return calls.select(
        *("mmsi", "name", "declared_type", "port", "port_code", "arrival", "departure"),
        pl.col("waiting_hours", "berth_hours").round(3),
        previous.alias("previous_port"),
        following.alias("next_port"),
        pl.col("complete") & ~_cut_off(calls, previous.is_null(), following.is_null()),
        *("stops", "lon", "lat"),
    )


def _cut_off(calls: pl.DataFrame, first: pl.Expr, last: pl.Expr) -> pl.Expr:
    """Calls whose stops are whole, but whose ship came into or went out of the data in between.

    It was first heard on the way in, nearer than other ships waited for that port; or it was last
    heard further inshore than where it had waited, before it reached a berth.
    """
    heard_m = distances(calls["first_lon"], calls["first_lat"], calls["lon"], calls["lat"])
    usual_m = pl.col("wait_m").filter(pl.col("wait_m") > 0).median().over("port")
    came_in = first & (pl.col("wait_m") == 0) & (pl.lit(pl.Series(heard_m)) < usual_m)
    shore_m = shore_distance(calls["last_lon"].to_numpy(), calls["last_lat"].to_numpy())
    going_in = last & (pl.col("shore_m") > pl.Series(shore_m))
    return pl.when(pl.col("berth_hours") > 0).then(came_in).otherwise(going_in).fill_null(False)


def _waiting_for_berths(stops: pl.DataFrame) -> pl.DataFrame:
    """A ship at anchor or adrift on its way to a berth was waiting for that berth's port."""
    row = pl.int_range(pl.len())
    next_berth = pl.when(pl.col("kind") == BERTH).then(row).backward_fill().fill_null(row)
    ahead = stops.select(pl.col("approach", "lon", "lat", "port", "port_code").gather(next_berth))
    apart: Floats = distances(stops["lon"], stops["lat"], ahead["lon"], ahead["lat"])
    waiting = (ahead["approach"] == stops["approach"]) & pl.Series(apart <= _FURTHEST_WAIT_M)
    ports = (ahead[name].zip_with(waiting, stops[name]) for name in ("port", "port_code"))
    return stops.with_columns(*ports, wait_m=pl.Series(apart) * waiting)
