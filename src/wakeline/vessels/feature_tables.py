"""The features that the default model sees, as tables."""

from typing import Literal

import numpy as np
import polars as pl

from wakeline.tracks.arrays import Tracks, as_datetimes
from wakeline.tracks.fleet import Fleet
from wakeline.vessels.ensemble.quantiles import Columns
from wakeline.vessels.observations import Observations
from wakeline.vessels.segments import ANY_RATE_WINDOWS

Row = Literal["vessel", "day", "window"]


def feature_table(per: Row, fleet: Fleet) -> pl.DataFrame:
    seen = Observations.of(fleet, ANY_RATE_WINDOWS)
    if per == "day":
        return _of_segments(fleet, seen.days, seen.day_columns)
    if per == "window":
        features = seen.window_features
        return _of_segments(fleet, seen.windows, features.global_ | features.regional)
    moved = np.union1d(seen.days.vessel, seen.windows.vessel)
    return fleet.ships(moved).hstack(_frame(seen.vessel_columns)[moved])


def _of_segments(fleet: Fleet, segments: Tracks, columns: Columns) -> pl.DataFrame:
    period = {"start": as_datetimes(segments.start), "end": as_datetimes(segments.end)}
    return fleet.ships(segments.vessel).with_columns(**period).hstack(_frame(columns))


def _frame(columns: Columns) -> pl.DataFrame:
    return pl.DataFrame({k: v.astype(np.float32) for k, v in columns.items()}, nan_to_null=True)
