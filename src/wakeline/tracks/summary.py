"""A row for each window, trip or voyage."""

import numpy as np
import polars as pl

from wakeline.geo.shapes import as_column, lines
from wakeline.geo.sphere import distances
from wakeline.tracks.arrays import Tracks, as_datetimes
from wakeline.tracks.fleet import Fleet


def summarise(fleet: Fleet, tracks: Tracks, *, geometry: bool = False) -> pl.DataFrame:
    """The ship, `start`, `end`, `points` and `distance_m`, in which a gap is a straight line."""
    legs = distances(np.roll(tracks.lon, 1), np.roll(tracks.lat, 1), tracks.lon, tracks.lat)
    legs[tracks.offsets[:-1]] = 0
    table = fleet.ships(tracks.vessel).with_columns(
        start=as_datetimes(tracks.start),
        end=as_datetimes(tracks.end),
        points=tracks.sizes,
        distance_m=np.add.reduceat(legs, tracks.offsets[:-1]).round(),
    )
    return table.with_columns(line_column(tracks)) if geometry else table


def line_column(tracks: Tracks) -> pl.Series:
    return as_column(lines(tracks.lon, tracks.lat, tracks.offsets))
