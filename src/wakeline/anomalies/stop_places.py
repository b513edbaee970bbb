"""Who stops where: tells berths and anchorages from open water."""

import numpy as np
import polars as pl

from wakeline.anomalies.context import Context
from wakeline.compiled import Ints
from wakeline.geo.cells import Cells

_PLACES = Cells(2000.0)


def count_stops(context: Context) -> pl.DataFrame:
    """How often each track stopped in each place: `track, place, stops`."""
    fixes, first = context.legs.fixes, np.intersect1d(context.stops.first, context.manoeuvres)
    places = _PLACES.of(fixes.lon[first], fixes.lat[first])
    keys, stops = np.unique(context.legs.track[first] + 1j * places, return_counts=True)
    track, place = keys.real.astype(np.int64), keys.imag.astype(np.int64)
    return pl.DataFrame({"track": track, "place": place, "stops": stops})


def stops_around(stop_counts: pl.DataFrame, rows: pl.DataFrame) -> Ints:
    """For each row's `lon, lat`, the stops made in its place and the eight around it."""
    return _total_around(stop_counts["place"].to_numpy(), stop_counts["stops"].to_numpy(), rows)


def visitors_around(stop_counts: pl.DataFrame, rows: pl.DataFrame) -> Ints:
    """Likewise the ships that stopped, each counted once in each of the nine places."""
    return _total_around(stop_counts["place"].to_numpy(), np.ones(len(stop_counts), np.int64), rows)


def who_stopped_around(stop_counts: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """`row, visitor` for each ship that stopped around each row. Meant for quiet waters."""
    around = pl.DataFrame({"row": np.arange(len(rows)).repeat(9), "place": _around(rows).ravel()})
    return around.join(stop_counts, on="place").select("row", visitor="track").unique()


def _around(rows: pl.DataFrame) -> Ints:
    return _PLACES.around(rows["lon"].to_numpy(), rows["lat"].to_numpy())


def _total_around(places: Ints, counts: Ints, rows: pl.DataFrame) -> Ints:
    order, around = np.argsort(places), _around(rows)
    places, below = places[order], np.append(0, np.cumsum(counts[order]))
    low, high = np.searchsorted(places, around), np.searchsorted(places, around, "right")
    return np.asarray((below[high] - below[low]).sum(axis=1))
