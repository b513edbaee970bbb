"""All that a model may see of some vessels: how they moved, and the size of their hulls."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from wakeline.ais.fixes import FIX_COLUMNS
from wakeline.compiled import Floats
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting
from wakeline.tracks.fleet import Fleet
from wakeline.vessels.ensemble.day_features import DayFeatures, hull_columns
from wakeline.vessels.ensemble.features import Features, as_matrix
from wakeline.vessels.ensemble.quantiles import Columns
from wakeline.vessels.evidence import day_weights, mean_by
from wakeline.vessels.segments import days, outside_stops, rest_hours

_LENGTH_M, _BEAM_M = (2.0, 460.0), (1.0, 80.0)  # beyond these, a size is a placeholder or a slip


@dataclass(frozen=True)
class Observations:
    tracks: Tracks
    windows: Tracks  # under way
    hulls: Floats  # (vessels, 2): length and beam in metres, or NaN

    @classmethod
    def of(
        cls, fleet: Fleet, cutting: Cutting, *, motion_only: bool = False, in_stops: bool = False
    ) -> Self:
        hulls, windows = hull_sizes(fleet.vessels), fleet.cut(cutting)
        if not in_stops:
            windows = outside_stops(windows, fleet.tracks, fleet.states)
        return cls(fleet.tracks, windows, hulls * np.nan if motion_only else hulls)

    @cached_property
    def days(self) -> Tracks:
        return days(self.tracks, self.windows)

    @cached_property
    def rests(self) -> Tracks:
        """Of the vessels that have a window."""
        return rest_hours(self.tracks.take(np.isin(self.tracks.vessel, self.windows.vessel)))

    @cached_property
    def window_features(self) -> Features:
        return Features(self.windows)

    @cached_property
    def day_features(self) -> DayFeatures:
        return DayFeatures(self.days)

    @cached_property
    def day_columns(self) -> Columns:
        return self.day_features.columns | hull_columns(self.hulls[self.days.vessel])

    @cached_property
    def vessel_columns(self) -> Columns:
        """For every vessel, the means of its days and windows. A name begins with its group."""
        windows, count = self.window_features, len(self.hulls)
        weights = day_weights(self.day_features.hours_under_way)
        lon, lat = np.radians([self.days.lon, self.days.lat])[:, self.days.offsets[:-1]]
        position = {
            "x": np.cos(lat) * np.cos(lon),
            "y": np.cos(lat) * np.sin(lon),
            "z": np.sin(lat),
        }
        groups = {
            "day": (self.days, self.day_features.columns, weights),
            "window": (self.windows, windows.global_, None),
            "timing": (self.windows, windows.regional, None),
            "position": (self.days, position, weights),
        }
        columns: Columns = dict(
            zip(("hull_length", "hull_beam"), np.log(self.hulls).T, strict=True)
        )
        for group, (segments, each, weight) in groups.items():
            means = mean_by(segments.vessel, as_matrix(each), count, weight)
            columns |= zip((f"{group}_{name}" for name in each), means.T, strict=True)
        return columns


@cache
def feature_groups() -> list[str]:
    """The group of each of the `vessel_columns`."""
    measures: dict[str, Any] = dict.fromkeys(FIX_COLUMNS, np.zeros(0))
    none = Tracks(**measures, offsets=np.zeros(1, np.int64), vessel=np.zeros(0, np.int64))
    return [
        name.split("_")[0] for name in Observations(none, none, np.zeros((0, 2))).vessel_columns
    ]


def hull_sizes(vessels: pl.DataFrame) -> Floats:
    sizes = vessels.select(
        pl.when(pl.col(name).is_between(*limits)).then(name).cast(pl.Float64)
        for name, limits in (("length", _LENGTH_M), ("beam", _BEAM_M))
    )
    return sizes.to_numpy()
