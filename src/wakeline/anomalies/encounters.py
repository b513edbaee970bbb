"""Ships that lay nearly still at the same place and time."""

import numpy as np
import polars as pl

from wakeline.anomalies.intervals import overlaps
from wakeline.geo.cells import Cells
from wakeline.geo.sphere import distances


def encounters(spots: pl.DataFrame, ids: pl.Series, within_m: float) -> pl.DataFrame:
    """A row for each ordered pair of `spots` of two vessels that were this close at once.

    `spots` has `track, time, end, lon, lat`. The result has the first's columns, the second's
    with the prefix `their_`, the `start` and `end` of the overlap, `metres` and `partner`.
    """
    track, start, end, lon, lat = (
        spots[name].to_numpy() for name in ("track", "time", "end", "lon", "lat")
    )
    cells = Cells(within_m)
    around = cells.around(lon, lat)
    ours, theirs = overlaps(
        (around.ravel(), start.repeat(9), end.repeat(9)), (cells.of(lon, lat), start, end)
    )
    ours //= 9
    others = track[ours] != track[theirs]
    ours, theirs = ours[others], theirs[others]
    pairs = spots[ours].hstack(spots[theirs].rename(lambda name: f"their_{name}"))
    return pairs.with_columns(
        start=np.maximum(start[ours], start[theirs]),
        end=np.minimum(end[ours], end[theirs]),
        metres=distances(lon[ours], lat[ours], lon[theirs], lat[theirs]),
        partner=ids.gather(track[theirs]),
    ).filter(
        pl.col("end") > pl.col("start"),
        pl.col("metres") <= within_m,
        pl.col("partner") != ids.gather(track[ours]),
    )
